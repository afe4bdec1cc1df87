package amount_test

import (
	"math/big"
	"strings"
	"testing"

	. "interlock/internal/amount"
)

// An amount that is taken is within bounds, is the number that was typed, and reads back as itself.
func FuzzAmount(f *testing.F) {
	for _, seed := range []string{"2,000,000", " 050\r\n", "$1500.5", ".000001", "9223372036855", "-1", "1e3"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for unit, scale := range map[Unit]int64{Tokens: 1, Dollars: 1e6} {
			n, err := unit.Parse("amount", text)
			if err != nil {
				continue
			}
			want, ok := new(big.Rat).SetString(strings.NewReplacer("$", "", ",", "").Replace(strings.TrimSpace(text)))
			if !ok || n < 0 || n > Max || want.Cmp(big.NewRat(n, scale)) != 0 {
				t.Errorf("%q is read as %s", text, unit.Format(n))
			}
			if again, err := unit.Parse("amount", unit.Text(n)); err != nil || again != n {
				t.Errorf("%d is written as %q, and read as %d (%v)", n, unit.Text(n), again, err)
			}
		}
	})
}
