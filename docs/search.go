package docs

import (
	"cmp"
	"slices"
	"strings"
)

const (
	maxHits    = 10
	maxWords   = 16
	maxExcerpt = 240
)

// Hit is a section of a page that matches a search.
type Hit struct {
	Page    string `json:"page"`
	Title   string `json:"title"`
	Section string `json:"section,omitzero"`
	Excerpt string `json:"excerpt"`

	score int
}

// Search returns the sections that hold the most of the query's words, best first.
func Search(query string) []Hit {
	words := strings.Fields(strings.ToLower(query))
	words = words[:min(len(words), maxWords)]
	var hits []Hit
	for _, page := range Pages() {
		for i, section := range strings.Split(page.Markdown, "\n## ") {
			heading, body, _ := strings.Cut(section, "\n")
			hit := Hit{Page: page.Name, Title: page.Title, score: score(heading, body, words)}
			if i > 0 {
				hit.Section = strings.TrimSpace(heading)
			}
			if hit.score > 0 {
				hit.Excerpt = excerpt(body, words)
				hits = append(hits, hit)
			}
		}
	}
	slices.SortStableFunc(hits, func(a, b Hit) int { return cmp.Compare(b.score, a.score) })
	return hits[:min(len(hits), maxHits)]
}

// score counts each word found far above its repetitions, and a heading above the text.
func score(heading, body string, words []string) int {
	heading, body = strings.ToLower(heading), strings.ToLower(body)
	total := 0
	for _, word := range words {
		if found := 10*min(strings.Count(heading, word), 1) + min(strings.Count(body, word), 5); found > 0 {
			total += 100 + found
		}
	}
	return total
}

// excerpt returns the start of the paragraph or table row that matches best.
func excerpt(body string, words []string) string {
	passages := strings.Split(strings.ReplaceAll(strings.TrimSpace(body), "\n|", "\n\n|"), "\n\n")
	best := slices.MaxFunc(passages, func(a, b string) int { return cmp.Compare(score("", a, words), score("", b, words)) })
	text := []rune(strings.Trim(strings.Join(strings.Fields(best), " "), "| "))
	if len(text) > maxExcerpt {
		return string(text[:maxExcerpt]) + "…"
	}
	return string(text)
}
