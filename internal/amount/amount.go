// Package amount reads and writes calls, tokens and money. All are whole numbers:
// money is in millionths of a dollar.
package amount

import (
	"fmt"
	"strconv"
	"strings"

	"interlock/internal/fault"
)

// Unit is what an amount counts.
type Unit string

// The units.
const (
	Calls   Unit = "calls"
	Tokens  Unit = "tokens"
	Dollars Unit = "dollars"
)

// Units lists the units.
var Units = []Unit{Calls, Tokens, Dollars}

// Max is the largest amount. Thousands of them can be added without overflow, and
// JavaScript reads each exactly.
const Max = 1_000_000_000_000_000

const (
	decimals  = 6
	perDollar = 1_000_000
)

// Parse reads an amount as a person types it: 1500, 1,500 or, in dollars, $12.50.
// Its error belongs beside the named field.
func (u Unit) Parse(field, text string) (int64, error) {
	digits := strings.TrimSpace(text)
	if strings.HasPrefix(strings.TrimPrefix(digits, "$"), "-") {
		return 0, fault.Field(field, "An amount cannot be negative.")
	}
	var ok bool
	if u == Dollars {
		if digits, ok = millionths(digits); !ok {
			return 0, fault.Field(field, "%.32q is not an amount in dollars. Write it like 20 or 1500.25, with no comma and at most %d decimals.", text, decimals)
		}
	} else if digits, ok = ungrouped(digits); !ok {
		return 0, fault.Field(field, "%.32q is not a number of %s. Write a whole number, like 50 or 2,000,000.", text, u)
	}
	n, err := strconv.ParseInt(digits, 10, 64)
	if err != nil || n > Max {
		return 0, fault.Field(field, "An amount can be %s at most.", u.Format(Max))
	}
	return n, nil
}

// millionths takes no comma: 1,500 is a thousand times more in one country than in the next.
func millionths(text string) (string, bool) {
	whole, fraction, _ := strings.Cut(strings.TrimPrefix(text, "$"), ".")
	if len(fraction) > decimals || !allDigits(whole+fraction) {
		return "", false
	}
	return whole + fraction + strings.Repeat("0", decimals-len(fraction)), true
}

func ungrouped(text string) (string, bool) {
	groups := strings.Split(text, ",")
	for i, group := range groups {
		if !allDigits(group) || i > 0 && len(group) != 3 || len(groups) > 1 && len(group) > 3 {
			return "", false
		}
	}
	return strings.Join(groups, ""), true
}

func allDigits(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

// Text writes an amount as Parse reads it: 1500 or 12.50.
func (u Unit) Text(n int64) string {
	if u != Dollars {
		return strconv.FormatInt(n, 10)
	}
	fraction := fmt.Sprintf("%0*d", decimals, n%perDollar)
	return strconv.FormatInt(n/perDollar, 10) + "." + fraction[:2] + strings.TrimRight(fraction[2:], "0")
}

// Number writes an amount for people, without the unit's name: 1,500 or $12.50.
func (u Unit) Number(n int64) string {
	whole, fraction, _ := strings.Cut(u.Text(n), ".")
	for i := len(whole) - 3; i > 0; i -= 3 {
		whole = whole[:i] + "," + whole[i:]
	}
	if u == Dollars {
		return "$" + whole + "." + fraction
	}
	return whole
}

// Format writes an amount for people: 1 call, 1,500 tokens or $12.50.
func (u Unit) Format(n int64) string {
	switch {
	case u == Dollars:
		return u.Number(n)
	case n == 1:
		return "1 " + strings.TrimSuffix(string(u), "s")
	}
	return u.Number(n) + " " + string(u)
}
