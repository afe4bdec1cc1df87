package broker

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"interlock/internal/account"
	"interlock/internal/capability"
	"interlock/internal/fault"
	"interlock/internal/gate"
	"interlock/internal/journal"
)

const (
	maxReply = 256 << 10
	// replyTime is how long a service has to answer. Clients give up on a silent call after a minute.
	replyTime = 45 * time.Second
)

var errTooSlow = errors.New("it took more than 45 seconds")

// Call asks for one operation.
type Call struct {
	Caller    journal.Caller `json:"caller"`
	Operation string         `json:"operation"`
	Arguments jsontext.Value `json:"arguments,omitzero"`
	// Running, if set, is called once the call is admitted.
	Running func() `json:"-"`
}

// Reply is what the service answered, without the secret.
type Reply struct {
	Status int    `json:"status"`
	Body   string `json:"body"`
	Note   string `json:"note,omitzero"` // what the broker left out or did not do
}

// OK reports whether the service did what was asked.
func (r Reply) OK() bool { return r.Status/100 == 2 }

// String returns the reply as an agent reads it.
func (r Reply) String() string {
	head := strings.TrimSpace("HTTP " + strconv.Itoa(r.Status) + " " + http.StatusText(r.Status))
	return strings.TrimSpace(strings.TrimSpace(head+"\n"+r.Note) + "\n\n" + r.Body)
}

// Perform passes the gate, sends the operation's request once and records the outcome.
// Its errors are faults and the gate's refusals.
func (s *Service) Perform(ctx context.Context, call Call) (Reply, error) {
	t, err := s.find(call.Operation)
	if err != nil {
		return Reply{}, err
	}
	if s.joined() {
		return s.link.refer(ctx, t, call)
	}
	s.notePeers()
	return s.perform(ctx, t, s.Action(t), call)
}

// Field is what a person typed under a name.
type Field struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

// Try performs an operation for a person, who thereby answers its Ask. A Deny and the budgets hold.
func (s *Service) Try(ctx context.Context, actor account.Actor, operation string, fields []Field) (Reply, error) {
	if err := actor.Need(account.ManageAgent); err != nil {
		return Reply{}, err
	}
	t, err := s.find(operation)
	if err != nil {
		return Reply{}, err
	}
	action := s.Action(t)
	action.Actor, action.Decide = actor.Label(), gate.AnsweredByTester
	reply, err := s.perform(ctx, t, action, Call{
		Caller:    journal.Caller{Route: journal.RouteTest, Project: t.Operation.Project},
		Arguments: typed(t.Operation.Parameters, fields),
	})
	if refusal, ok := errors.AsType[*gate.Refusal](err); ok {
		return reply, fault.New(fault.Forbidden, "%s", refusal.Reason)
	}
	return reply, err
}

func (s *Service) perform(ctx context.Context, t Tool, action gate.Action, call Call) (Reply, error) {
	action.Caller, action.Arguments = call.Caller, call.Arguments
	request, err := s.prepare(ctx, t, call)
	if err != nil {
		return Reply{}, errors.Join(err, s.Gate.Reject(ctx, action, fault.Public(err).Message))
	}
	ticket, err := s.Gate.Begin(ctx, action)
	if err != nil {
		return Reply{}, err
	}
	if call.Running != nil {
		call.Running()
	}
	reply, outcome := s.exchange(ctx, t, request)
	ticket.Finish(outcome)
	switch outcome.Result {
	case journal.Failed:
		return Reply{}, fault.New(fault.Unavailable, "%s", outcome.Detail)
	case journal.Unknown:
		return Reply{}, fault.New(fault.Unavailable, "%s The outcome is unknown: the request may have taken effect, so Interlock did not repeat it.", outcome.Detail)
	}
	return reply, nil
}

// prepare refuses, before anybody is asked, a call that could not be sent.
func (s *Service) prepare(ctx context.Context, t Tool, call Call) (*http.Request, error) {
	if !t.Serves(call.Caller.Project) {
		return nil, fault.New(fault.Forbidden, "The operation belongs to another project.")
	}
	arguments, err := readArguments(t.Operation.Parameters, call.Arguments)
	if err != nil {
		return nil, err
	}
	if _, err := s.secret(t.Operation.Project, t.Operation.Secret); err != nil {
		return nil, err
	}
	return newRequest(ctx, t.Operation, arguments)
}

func (s *Service) exchange(ctx context.Context, t Tool, request *http.Request) (Reply, journal.Outcome) {
	// The secret is read anew: it may have been rotated or removed while the call waited.
	secret, err := s.secret(t.Operation.Project, t.Operation.Secret)
	at, placeErr := parsePlace(t.Operation.Place)
	if err = errors.Join(err, placeErr); err != nil {
		return Reply{}, journal.Outcome{Result: journal.Failed, Layer: capability.LayerInitialization, Detail: fault.Public(err).Message}
	}
	ctx, cancel := context.WithTimeoutCause(ctx, replyTime, errTooSlow)
	defer cancel()
	clean := at.put(request, secret)
	response, err := send(s.operations(), request.WithContext(ctx))
	if err != nil {
		return Reply{}, broken(ctx, request.URL.Host, err, clean)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, int64(maxReply+clean.reach())))
	if err != nil {
		return Reply{}, broken(ctx, request.URL.Host, err, clean)
	}
	reply := readReply(response, string(body), clean)
	if reply.Body = s.Vault.RedactKnown(reply.Body); !reply.OK() {
		return reply, journal.Outcome{Result: journal.Error, Layer: capability.LayerExecution, Detail: reply.String()}
	}
	reply.Body = capability.ForAgent(string(body), reply.Body)
	return reply, journal.Outcome{Result: journal.Success, Detail: Reply{Status: reply.Status}.String()}
}

// readReply passes on only text, in which the secret can be found, and no header.
func readReply(response *http.Response, body string, clean scrubber) Reply {
	reply := Reply{Status: response.StatusCode}
	encoding := response.Header.Get("Content-Encoding")
	switch {
	case response.StatusCode/100 == 3:
		reply.Note = "The broker follows no redirect. If the service has moved, an admin must change the operation's URL."
	case encoding != "" && encoding != "identity", !isText(body):
		reply.Note = "The body is not text, so it is left out."
	default:
		if reply.Body = strings.ToValidUTF8(clean.head(body, maxReply), "\uFFFD"); len(body) > maxReply {
			reply.Note = fmt.Sprintf("The body is cut at %d KiB.", maxReply>>10)
		}
	}
	return reply
}

func isText(body string) bool {
	kind := http.DetectContentType([]byte(body[:min(len(body), 512)]))
	return strings.HasPrefix(kind, "text/") && !strings.ContainsRune(body, 0)
}
