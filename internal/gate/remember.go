package gate

import (
	"maps"
	"time"

	"interlock/internal/capability"
	"interlock/internal/journal"
	"interlock/internal/settings"
)

const (
	// lateLife is how long an answer waits for the retry of a call that was told "pending".
	lateLife = 2 * time.Minute
	// sessionLife ends an allowance for a session, whose own end is not always reported.
	sessionLife = 12 * time.Hour
)

// remembered holds answers that outlast their Ask. Only people add to it.
type remembered map[string]memory

type memory struct {
	Answer
	route journal.Route
	area  capability.AreaID
	until time.Time
}

func (r remembered) put(q Question, answer Answer, life time.Duration, keys ...string) {
	now := time.Now()
	maps.DeleteFunc(r, func(_ string, m memory) bool { return now.After(m.until) })
	for _, key := range keys {
		r[key] = memory{answer, q.Route, q.Area, now.Add(life)}
	}
}

// get returns an answer if every key has one.
func (r remembered) get(keys ...string) (answer Answer, ok bool) {
	for _, key := range keys {
		m := r[key]
		if time.Now().After(m.until) {
			return Answer{}, false
		}
		answer = m.Answer
	}
	return answer, len(keys) > 0
}

func (r remembered) forgetClosed(access settings.Access) {
	maps.DeleteFunc(r, func(_ string, m memory) bool { return m.route == journal.RouteEndpoint && !access.Opens(m.area) })
}

// recall needs a.mu. It returns an earlier answer that covers the question, and
// uses up a late one.
func (a *Asks) recall(key string, q Question) (Answer, bool) {
	late := lateKey(key, q)
	if answer, ok := a.remembered.get(late); ok {
		delete(a.remembered, late)
		return answer, true
	}
	return a.remembered.get(a.sessionKeys(key, q)...)
}

// lateKey names the same call from the same caller.
func lateKey(key string, q Question) string { return "late " + key + q.Session }

// sessionKeys name what "for this session" allows: what the narrowest rules would
// or, where no rule can name the action, exactly this call.
func (a *Asks) sessionKeys(key string, q Question) []string {
	if q.Session == "" {
		return nil
	}
	var keys []string
	for _, grant := range q.Verdict.Narrowest() {
		keys = append(keys, a.fingerprint(nil, string(q.Route), string(q.Provider), q.Session, q.Project, q.Subject.Changed,
			string(grant.Category), grant.Rule.Name, grant.Rule.Tool, string(grant.Rule.Digest)))
	}
	if keys == nil {
		return []string{"session " + key + q.Session}
	}
	return keys
}
