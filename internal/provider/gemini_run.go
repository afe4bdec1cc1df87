package provider

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"interlock/internal/capability"
	"interlock/internal/configfile"
	"interlock/internal/fault"
)

// Gemini CLI takes no settings from its command line, and machine-wide ones only from a
// file that root owns. So a run gets a home of its own, in which everything is a link to
// the user's but for settings.json.
func (m Machine) prepareGemini(r Run) (Launch, error) {
	if r.Route.URL != "" {
		return Launch{}, fault.New(fault.Invalid, "Gemini CLI cannot use a model route.")
	}
	settings, err := m.geminiRunSettings(r)
	if err != nil {
		return Launch{}, err
	}
	own := filepath.Join(r.Scratch, ".gemini")
	if err := cmp.Or(m.linkGeminiHome(r.Scratch), os.WriteFile(filepath.Join(own, "settings.json"), settings, 0o600)); err != nil {
		return Launch{}, fault.New(fault.Unavailable, "Gemini CLI's settings for the run cannot be set up: %v.", err)
	}
	return Launch{
		// In any other mode a headless run is offered no tool that would prompt.
		Args: slices.Concat([]string{"--output-format=stream-json", "--approval-mode=yolo"}, option("--resume", r.Session), option("--model", r.Model)),
		Env:  append(m.geminiSpareLoopback(r), "GEMINI_CLI_HOME="+r.Scratch),
	}, nil
}

func (m Machine) linkGeminiHome(home string) error {
	user, own := m.UserDir(capability.Gemini), filepath.Join(home, ".gemini")
	// Sessions are kept in "tmp", and must outlast the run.
	if err := cmp.Or(os.MkdirAll(filepath.Join(user, "tmp"), 0o700), os.Mkdir(own, 0o700)); err != nil {
		return err
	}
	entries, err := os.ReadDir(user)
	for _, entry := range entries {
		if name := entry.Name(); name != "settings.json" {
			err = cmp.Or(err, os.Symlink(filepath.Join(user, name), filepath.Join(own, name)))
		}
	}
	for _, name := range []string{".agents", ".env"} {
		if shared := filepath.Join(m.geminiHome(), name); exists(shared) {
			err = cmp.Or(err, os.Symlink(shared, filepath.Join(home, name)))
		}
	}
	return err
}

func (m Machine) geminiRunSettings(r Run) ([]byte, error) {
	const p = capability.Gemini
	var e editor
	e.edit(m.HooksFile(p), func(file *configfile.Edit) error {
		off := slices.DeleteFunc(file.Get("hooksConfig", "disabled").Texts(), isOwnGeminiHook)
		err := cmp.Or(removeHooks(file, p), file.Set(true, "hooksConfig", "enabled"), file.Set(off, "hooksConfig", "disabled"))
		for _, event := range hookEvents(p) {
			h := m.newHandler(p, event, m.HookLine(r.HookCommand))
			err = cmp.Or(err, file.Append(hookGroup{[]handler{h}}, "hooks", event))
		}
		if r.Endpoint != "" {
			err = cmp.Or(err, file.Set(newEndpointEntry(r.Endpoint), endpointPath(p)...))
		}
		return err
	})
	if e.err != nil {
		return nil, e.err
	}
	return configfile.Text(e.files[0].Plan().After.Bytes), nil
}

// Unjudged reports whether Gemini CLI is about to call a tool that no rule can name, and that is
// not known to be harmless. A terminal would prompt for it, and a headless run would not.
func (e HookEvent) Unjudged() bool {
	switch e.ToolName {
	case "ask_user", "cli_help", "codebase_investigator", "complete_task", "get_internal_docs", "list_background_processes",
		"list_mcp_resources", "read_background_output", "update_topic", "write_todos":
		return false
	}
	return e.Provider == capability.Gemini && e.Phase == Before && e.Use.Kind == Ungoverned && !strings.HasPrefix(e.ToolName, "tracker_")
}

// WidensSandbox reports whether a call of Gemini CLI asks for more than its sandbox
// gives. In a headless run, Gemini CLI would grant that without asking anybody.
func (e HookEvent) WidensSandbox() bool {
	var in struct {
		More jsontext.Value `json:"additional_permissions"`
	}
	return e.Provider == capability.Gemini && e.ToolName == "run_shell_command" && decodePayload(e.Input, &in) == nil && len(in.More) > 0 && in.More.Kind() != 'n'
}

// geminiLine is a line of "--output-format stream-json".
type geminiLine struct {
	Type     string `json:"type"`
	Session  string `json:"session_id"`
	Role     string `json:"role"`
	Content  string `json:"content"`
	Severity string `json:"severity"`
	Message  string `json:"message"`
	Status   string `json:"status"`
	Error    struct {
		Message string `json:"message"`
	} `json:"error"`
	Time  time.Time   `json:"timestamp"`
	Stats geminiStats `json:"stats"`
}

type geminiStats struct {
	Total  int64 `json:"total_tokens"` // the model's thoughts are only here
	Input  int64 `json:"input_tokens"` // the cached are among them
	Output int64 `json:"output_tokens"`
	Cached int64 `json:"cached"`
}

func (n geminiStats) usage() Usage {
	return Usage{Input: max(n.Input-n.Cached, 0), Output: max(n.Output, n.Total-n.Input), CacheRead: n.Cached}
}

func (o *Output) readGemini(data []byte) (u Update, known bool) {
	var l geminiLine
	if decodePayload(data, &l) != nil {
		return u, false
	}
	switch l.Type {
	case "init":
		u.Session, u.Hooked = l.Session, true
	case "message":
		if l.Role == "assistant" {
			u.Text = l.Content
		}
	case "tool_use": // all the calls of one answer are printed before the first is hooked
		u.Break, o.called = true, l.Time
	case "tool_result":
		if u.Break = true; l.Status == "success" {
			u.Ran = o.called
		}
	case "error":
		if u.Note = l.Message; l.Severity == "error" {
			u.Failure = l.Message
		}
	case "result":
		u.Ended, u.Usage = true, l.Stats.usage()
		if l.Status != "success" {
			u.Failure = cmp.Or(l.Error.Message, unexplained)
		}
	default:
		return u, false
	}
	return u, true
}
