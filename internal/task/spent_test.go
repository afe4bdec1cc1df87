package task

import (
	"testing"

	"pgregory.net/rapid"

	"interlock/internal/journal"
)

func TestNoTokenOfASessionIsCountedTwice(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var session Session
		var saved, told, aside, recorded int64
		for range rapid.IntRange(1, 12).Draw(t, "runs") {
			own := rapid.Int64Range(1, 99).Draw(t, "told of")
			counted, total := journal.Tokens{Input: own}, Spent{}
			cut := rapid.Bool().Draw(t, "cut")
			if told += own; cut {
				saved += rapid.Int64Range(0, own).Draw(t, "saved of it")
			} else {
				more := rapid.Int64Range(0, 99).Draw(t, "on the side")
				saved, aside = saved+own+more, aside+more
				total.Tokens.Input = saved
			}
			spent := session.account(total, counted, cut)
			if recorded += spent.Tokens.Input; spent.Partial != cut || recorded < told || recorded > told+aside {
				t.Fatalf("%d are recorded (%+v), of %d that were told of and %d on the side", recorded, spent, told, aside)
			}
		}
	})
}
