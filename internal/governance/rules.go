package governance

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"interlock/internal/account"
	"interlock/internal/fault"
	"interlock/internal/policy"
)

// RulesPerPage is how many rules are listed at once.
const RulesPerPage = 50

// Row is a rule with what stands in its way.
type Row struct {
	policy.Rule
	Status  Status
	Warning string // why it does not decide even the very thing that it names
}

// RuleQuery selects a page of one category's rules.
type RuleQuery struct {
	Category policy.Category
	Text     string // words, each anywhere in a name, tool, digest or decision
	Offset   int
}

// Rules is one category in the Custom editor.
type Rules struct {
	Editor
	RuleQuery
	Rows        []Row
	Total       int           // rules that the query selects
	Inherited   []policy.Rule // those of the level above that hold here too
	Suggestions []Suggestion
	Suggested   int // how many there are in all
}

// Rules lists a category's rules under the actor's draft, by name.
func (s *Service) Rules(ctx context.Context, actor account.Actor, project string, query RuleQuery) (Rules, error) {
	if query.Category.Title() == "" {
		return Rules{}, fault.New(fault.NotFound, "There is no category %q.", query.Category)
	}
	w, err := s.open(ctx, actor, project)
	if err != nil {
		return Rules{}, err
	}
	known, err := s.known(ctx, actor, w.Level, query.Category)
	if err != nil {
		return Rules{}, err
	}
	selects := selector(query.Text)
	rows := slices.DeleteFunc(w.rows(query.Category), func(r Row) bool { return !selects(r.Rule) })
	stack, env := w.stack(), s.env(w.Level)
	native := s.nativeDenies(w.Level)
	for i, row := range rows {
		if row.Status != Removed {
			rows[i].Warning = stack.Lint(query.Category, row.Rule, native, env)
		}
	}
	if len(rows) > RulesPerPage {
		// Neither a new rule nor a flawed one must vanish among thousands.
		slices.SortStableFunc(rows, func(a, b Row) int {
			return cmp.Or(first(a.Status == Added, b.Status == Added), first(a.Warning != "", b.Warning != ""))
		})
	}
	query.Offset = min(max(query.Offset, 0), max(len(rows)-1, 0)/RulesPerPage*RulesPerPage)
	page := Rules{Editor: w.Editor, RuleQuery: query, Total: len(rows), Rows: rows[query.Offset:min(len(rows), query.Offset+RulesPerPage)]}
	page.Inherited = slices.DeleteFunc(w.inherited(query.Category), func(r policy.Rule) bool { return !selects(r) })
	suggestions, err := s.suggest(ctx, w, known, query.Category, selects)
	shown := maxSuggestions
	if query.Text != "" { // such as a server's name, for all its tools
		shown = RulesPerPage
	}
	page.Suggestions, page.Suggested = suggestions[:min(len(suggestions), shown)], len(suggestions)
	for i, suggestion := range page.Suggestions {
		action, _ := policy.Example(query.Category, suggestion.Rule, env) // at worst it names another file than was seen
		known.identify(&action)
		page.Suggestions[i].Now = stack.Decide(action).Decision
	}
	return page, err
}

func selector(text string) func(policy.Rule) bool {
	words := strings.Fields(strings.ToLower(text))
	return func(r policy.Rule) bool {
		if len(words) == 0 {
			return true
		}
		all := strings.ToLower(r.Name + " " + r.Tool + " " + string(r.Digest) + " " + string(r.Decision))
		return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(all, word) })
	}
}

// rows includes the rules that the draft removes one by one.
func (w *workspace) rows(category policy.Category) []Row {
	section := w.Policy.Sections[category]
	rows, status := make([]Row, 0, len(section.Rules)), map[Subject]Status{}
	for _, change := range w.Changes {
		if change.Category != category || change.Rule == nil {
			continue
		}
		if status[SubjectOf(change)] = StatusOf(change); StatusOf(change) == Removed && section.Custom {
			rows = append(rows, Row{Rule: *change.Rule, Status: Removed})
		}
	}
	for _, rule := range section.Rules {
		rows = append(rows, Row{Rule: rule, Status: status[ruleSubject(category, rule)]})
	}
	slices.SortFunc(rows, func(a, b Row) int {
		return cmp.Or(first(a.Name != "", b.Name != ""), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Tool, b.Tool), cmp.Compare(a.Digest, b.Digest))
	})
	return rows
}

func (w *workspace) inherited(category policy.Category) []policy.Rule {
	var rules []policy.Rule
	station := w.Policy.Sections[category]
	if !w.Level.IsStation() {
		station = w.Station.Sections[category]
		rules = slices.Clone(station.Rules)
	}
	if station.Default == policy.Inherit {
		rules = append(rules, policy.Defaults().Sections[category].Rules...)
	}
	return rules
}
