package amount_test

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	. "interlock/internal/amount"
)

func TestAmountsAsTyped(t *testing.T) {
	for _, c := range []struct {
		unit       Unit
		text, want string // the amount, or a part of the refusal
	}{
		{Calls, "1", "1 call"}, {Calls, " 050\r\n", "50 calls"}, {Calls, "\u00a00", "0 calls"}, {Tokens, "2,000,000", "2,000,000 tokens"},
		{Dollars, "20", "$20.00"}, {Dollars, "$1500.5", "$1,500.50"}, {Dollars, ".000001", "$0.000001"}, {Dollars, "3.", "$3.00"},
		{Calls, "1000000000000000", "1,000,000,000,000,000 calls"},
		{Calls, "1000000000000001", "at most."}, {Calls, "99999999999999999999", "at most."}, {Dollars, "9223372036855", "$1,000,000,000.00 at most."},
		{Calls, "-1", "negative"}, {Dollars, "$-1", "negative"}, {Dollars, "-$1", "negative"},
		{Calls, "", "whole number"}, {Calls, "1.5", "whole number"}, {Tokens, "1.000", "whole number"}, {Calls, "1,5", "whole number"},
		{Calls, "1000,000", "whole number"}, {Calls, "1e3", "whole number"}, {Calls, "0x10", "whole number"}, {Calls, "+1", "whole number"},
		{Calls, "1x1", "whole number"}, {Calls, "$5", "whole number"},
		{Dollars, "1,500", "no comma"}, {Dollars, "0.0000001", "6 decimals"}, {Dollars, ".", "not an amount"}, {Dollars, "1.2.3", "not an amount"}, {Dollars, "NaN", "not an amount"},
	} {
		n, err := c.unit.Parse("limit", c.text)
		if err == nil && c.unit.Format(n) != c.want || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q in %s: got %s, %v; want %s", c.text, c.unit, c.unit.Format(n), err, c.want)
		}
	}
}

func TestWhatIsWrittenIsReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		unit, n := rapid.SampledFrom(Units).Draw(t, "unit"), rapid.Int64Range(0, Max).Draw(t, "amount")
		if got, err := unit.Parse("", unit.Text(n)); err != nil || got != n {
			t.Fatalf("%s: got %d, %v", unit.Text(n), got, err)
		}
	})
}
