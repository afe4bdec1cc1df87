package views

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"interlock/internal/amount"
	"interlock/internal/clip"
)

// Plural returns "1 tool" or "3 tools".
func Plural[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return decimal(n) + " " + noun
}

// Capital returns one of Interlock's own words with its first letter in upper case.
func Capital[T ~string](word T) string {
	if word == "" {
		return ""
	}
	return strings.ToUpper(string(word[:1])) + string(word[1:])
}

func decimal[N int | int64](n N) string { return strconv.FormatInt(int64(n), 10) }

func counted(n int64) string { return amount.Calls.Number(n) }

// cent is in millionths of a dollar.
const cent = 10_000

// roundedDollars shows cents, and more only of an amount below one.
func roundedDollars(micros int64) string {
	if micros >= cent {
		micros = micros/cent*cent + micros%cent/(cent/2)*cent
	}
	return amount.Dollars.Number(micros)
}

func percent(part float64) string { return fmt.Sprintf("%.2f%%", 100*min(part, 1)) }

func byteSize[N int64 | uint64](n N) string {
	switch {
	case n < 1<<10:
		return fmt.Sprintf("%d B", n)
	case n < 1<<20:
		return fmt.Sprintf("%.1f KiB", float64(n)/(1<<10))
	case n < 1<<30:
		return fmt.Sprintf("%.1f MiB", float64(n)/(1<<20))
	}
	return fmt.Sprintf("%.1f GiB", float64(n)/(1<<30))
}

func roughDuration(micros int64) string {
	seconds := float64(micros) / 1e6
	switch {
	case seconds < 0.01:
		return fmt.Sprintf("%.3g ms", seconds*1000)
	case seconds < 1:
		return fmt.Sprintf("%.0f ms", seconds*1000)
	case seconds < time.Minute.Seconds():
		return fmt.Sprintf("%.1f s", seconds)
	case seconds < time.Hour.Seconds():
		return fmt.Sprintf("%.1f min", seconds/time.Minute.Seconds())
	}
	return fmt.Sprintf("%.1f h", seconds/time.Hour.Seconds())
}

// startOf cuts text to at most limit bytes, between characters.
func startOf(text string, limit int) string { return clip.Marked(text, limit) }

// excerpt bounds outside text in a list. The card has all of it.
func excerpt(text string) string { return startOf(text, 300) }

// upTo returns the start of a list that may be too long to show.
func upTo[T any](list []T, n int) []T { return list[:min(len(list), n)] }

func orNotReported(text string) string { return cmp.Or(text, "Not reported") }

// rowSpan says which rows of a list a page has.
func rowSpan(offset, rows, total int) string {
	return fmt.Sprintf("%d–%d of %d", offset+1, offset+rows, total)
}
