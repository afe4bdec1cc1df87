// Package task holds conversations with coding agents, and runs them. The [Service]
// keeps Tasks and their messages; a [Runner] runs a message on its own computer.
// Only the plain types of [Host] pass between the two.
package task

import (
	"crypto/rand"
	"strings"
	"time"

	"interlock/internal/capability"
	"interlock/internal/catalog"
	"interlock/internal/journal"
)

// Limits.
const (
	MaxText       = 256 << 10 // bytes of a message
	MaxReply      = 1 << 20   // bytes of a reply that are kept
	MaxSelections = 16
	MaxTitle      = 120 // characters
	MaxOpen       = 10  // unfinished messages of a Task
	MaxDrafts     = 20  // of a Task
	MaxRuns       = 16  // at one time on a host
)

// Origin says who began a Task.
type Origin string

// The origins.
const (
	FromPerson   Origin = "person"
	FromAgent    Origin = "agent"
	FromTerminal Origin = "terminal" // a session that only its hooks tell of; it takes no messages
)

// Task is a piece of work with a conversation.
type Task struct {
	ID       string              `json:"id"`
	Title    string              `json:"title"`            // empty until its first message, unless one was given
	Project  string              `json:"project,omitzero"` // its id; a terminal session may have none
	Host     string              `json:"host"`             // where its next message runs
	Provider capability.Provider `json:"provider"`
	Model    string              `json:"model,omitzero"` // empty leaves it to the provider
	Origin   Origin              `json:"origin"`
	Author   string              `json:"author,omitzero"`
	Created  time.Time           `json:"created"`
	Updated  time.Time           `json:"updated"`
	// Status is that of its oldest unfinished message, or else of its last. It is empty before the first.
	Status     Status      `json:"status,omitzero"`
	Drafts     int         `json:"drafts,omitzero"`
	Executions []Execution `json:"executions,omitempty"` // oldest first
}

// Execution is one provider session on one host.
type Execution struct {
	ID       string              `json:"id"`
	Host     string              `json:"host"`
	Provider capability.Provider `json:"provider"`
	Session  Session             `json:"session,omitzero"`
	Started  time.Time           `json:"started"`
}

// Session is what it takes to resume a provider's session.
type Session struct {
	ID    string `json:"id,omitzero"`
	Total Spent  `json:"total,omitzero"` // so far, for a provider that reports only running totals
	// Ahead are the tokens of runs that were cut short since. They are recorded, and the next total may include them.
	Ahead journal.Tokens `json:"ahead,omitzero"`
}

// Status says how far a message has come.
type Status string

// The statuses. A message only moves down this list, and the last four are its end.
const (
	Draft   Status = "draft"   // an agent wrote it, and it waits for a person to send it
	Queued  Status = "queued"  // saved, behind another message
	Sent    Status = "sent"    // on its way: the host has not confirmed it
	Running Status = "running" // the host has started the provider
	Done    Status = "done"
	Refused Status = "refused" // the host ran nothing
	Failed  Status = "failed"
	Stopped Status = "stopped"
)

// Open reports whether the message was sent and has not ended.
func (s Status) Open() bool { return s == Queued || s == Sent || s == Running }

// Ended reports whether the status is final.
func (s Status) Ended() bool { return s == Done || s == Refused || s == Failed || s == Stopped }

// Message is what somebody asked of an agent, with what became of it. Its secrets are masked.
type Message struct {
	ID         string        `json:"id"`
	Task       string        `json:"task"`
	Text       string        `json:"text"`
	Selections []catalog.Ref `json:"selections,omitempty"`
	Author     string        `json:"author"`
	Time       time.Time     `json:"time"`
	Execution  string        `json:"execution,omitzero"`  // from Sent on
	StoppedBy  string        `json:"stopped_by,omitzero"` // set at once; the status follows when the host has stopped it
	// Held is true while it is certain that the message has not left the station for its joined host.
	Held bool `json:"held,omitzero"`
	State
}

// State is what a host says of a message.
type State struct {
	Status  Status `json:"status"`
	Version int64  `json:"version,omitzero"` // grows with each report
	Cause   *Cause `json:"cause,omitzero"`   // why it did not succeed, or is held up
	Reply   []Part `json:"reply,omitempty"`
	// Started and Ended go by the host's clock, as do the times of its parts and events.
	Started time.Time     `json:"started,omitzero"`
	Ended   time.Time     `json:"ended,omitzero"`
	Spent   Spent         `json:"spent,omitzero"`
	Used    []catalog.Ref `json:"used,omitempty"` // the selections that had a confirmed call, once it has ended
}

// Said returns the model's own parts of the reply, without the notes.
func (s State) Said() (texts []string) {
	for _, part := range s.Reply {
		if !part.Note {
			texts = append(texts, part.Text)
		}
	}
	return texts
}

// Part is a stretch of a reply.
type Part struct {
	Time time.Time `json:"time"`
	Text string    `json:"text"`
	Note bool      `json:"note,omitzero"` // a remark of Interlock or of the provider's program, not of the model
}

// Code names a cause.
type Code string

// The causes.
const (
	CauseOffline     Code = "host unreachable"
	CauseDeclined    Code = "not accepted" // the host takes no Tasks, or no more
	CauseFolder      Code = "no folder"
	CauseProgram     Code = "provider missing"
	CauseSignedOut   Code = "signed out"
	CauseUntrusted   Code = "folder not trusted"
	CauseHooks       Code = "hooks not in force"
	CauseGone        Code = "selection missing"
	CauseChanged     Code = "selection changed"
	CauseDenied      Code = "not allowed"
	CauseEnvironment Code = "environment"
	CauseProvider    Code = "provider error"
	CauseCrash       Code = "crashed"
	CauseFormat      Code = "unknown output"
	CauseInterrupted Code = "interrupted"
	CauseWithdrawn   Code = "withdrawn"
)

// Cause says why something did not work, and what to do.
type Cause struct {
	Code  Code             `json:"code"`
	Layer capability.Layer `json:"layer"`
	Text  string           `json:"text"`
}

func (c *Cause) Error() string { return c.Text }

// NewID returns an id for a Task or a message. A form carries one, so that submitting it twice does its work once.
func NewID() string { return strings.ToLower(rand.Text()[:16]) }

// validID admits only what is safe in a URL and as a file's name.
func validID(id string) bool {
	return id != "" && len(id) <= 64 && strings.Trim(id, "abcdefghijklmnopqrstuvwxyz0123456789-") == ""
}

// execution returns the one with that id, or nil.
func (t *Task) execution(id string) *Execution {
	for i := range t.Executions {
		if t.Executions[i].ID == id {
			return &t.Executions[i]
		}
	}
	return nil
}

// current returns the execution of the next message, beginning one if the Task is new or has moved.
func (t *Task) current() *Execution {
	if n := len(t.Executions); n == 0 || t.Executions[n-1].Host != t.Host || t.Executions[n-1].Provider != t.Provider {
		t.Executions = append(t.Executions, Execution{ID: NewID(), Host: t.Host, Provider: t.Provider, Started: time.Now()})
	}
	return &t.Executions[len(t.Executions)-1]
}
