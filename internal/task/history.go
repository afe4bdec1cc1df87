package task

import (
	"context"
	"slices"
	"strings"

	"interlock/store/db"
)

// A session that takes a conversation over is told of this many messages, and bytes, at most.
const (
	historyMessages = 50
	maxHistory      = 64 << 10
)

// reachedAModel is true too of a run that was ended before it could give a sign of that.
func (m *Message) reachedAModel() bool {
	cutOff := m.Status == Stopped || m.Cause != nil && m.Cause.Code == CauseInterrupted
	return m.Status == Done || len(m.Said()) > 0 || m.Spent.Tokens.Total() > 0 || cutOff && !m.Started.IsZero()
}

// history returns the end of the conversation before a message, less what never reached
// a model, and how many of its last bytes tell of this execution's runs that did not finish.
func (s *Service) history(ctx context.Context, before stored) (text string, unfinished int, err error) {
	earlier, err := messagesOf(s.Store.Read.SentMessages(ctx, db.SentMessagesParams{Task: before.Task, Seq: before.seq, Limit: historyMessages}))
	var turns []string
	room, finished, cut := maxHistory, false, 0
	for _, m := range earlier {
		if room <= 0 || !m.reachedAModel() {
			continue
		}
		reply := m.Said()
		if m.Status != Done {
			reply = append(reply, "(The turn ended here, unfinished: "+string(m.Status)+". Some of its work may have been done.)")
		}
		turn := "User: " + m.Text + "\n\nAssistant: " + strings.Join(reply, "\n\n")
		if room -= len(turn); room < 0 {
			turn = "…" + strings.ToValidUTF8(turn[-room:], "")
		}
		if finished = finished || m.Status == Done || m.Execution != before.Execution; !finished {
			cut++
		}
		turns = append(turns, turn)
	}
	slices.Reverse(turns)
	return strings.Join(turns, "\n\n"), len(strings.Join(turns[len(turns)-cut:], "\n\n")), err
}
