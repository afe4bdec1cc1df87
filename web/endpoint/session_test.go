package endpoint

import (
	"testing"
	"time"
)

func TestAbandonedSessionsAreForgottenAndStillWork(t *testing.T) {
	var remembered sessions
	first, stopped := newSessionID("first", 0), false
	remembered.change(first, func(state *sessionState) { state.subscriptions = map[string]func(){"uri": func() { stopped = true }} })
	remembered.state[first].used = time.Time{}
	for range 2 * maxRemembered {
		remembered.change(newSessionID("other", 0), func(*sessionState) {})
	}
	s, valid := parseSession(first)
	if _, alive := remembered.look(first); len(remembered.state) != maxRemembered || !stopped || !alive || !valid || s.client != "first" {
		t.Errorf("%d are remembered; the first is %+v, alive %v, unsubscribed %v", len(remembered.state), s, alive, stopped)
	}
}
