package main

import (
	"bufio"
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"interlock/handlers/api"
)

// jsonFlag gives the command its --json flag.
func jsonFlag(cmd *cobra.Command) *bool {
	return cmd.Flags().Bool("json", false, "print JSON, for programs")
}

func printJSON[T any](cmd *cobra.Command, value T) error {
	return json.MarshalEncode(jsontext.NewEncoder(cmd.OutOrStdout(), jsontext.AllowInvalidUTF8(true)), value)
}

// printReply prints an operation's answer as JSON, without the cost of taking a long one apart.
func printReply[In, Out any](cmd *cobra.Command, operation api.Operation[In, Out], in In) error {
	reply, err := call(cmd, api.Operation[In, jsontext.Value]{Path: operation.Path}, in)
	if err != nil {
		return err
	}
	return printJSON(cmd, reply)
}

// say prints a line for people on standard output.
func say(cmd *cobra.Command, format string, args ...any) error {
	_, err := fmt.Fprintln(cmd.OutOrStdout(), printableLines(fmt.Sprintf(format, args...)))
	return err
}

// printTable prints aligned rows under a heading, or the empty text if there are none.
func printTable(cmd *cobra.Command, empty string, heading []string, rows [][]string) error {
	if len(rows) == 0 {
		return say(cmd, "%s", empty)
	}
	out := bufio.NewWriterSize(cmd.OutOrStdout(), 64<<10) // the table writes each cell and each gap by itself
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, row := range append([][]string{heading}, rows...) {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = printable(cell)
		}
		if _, err := fmt.Fprintln(table, strings.Join(cells, "\t")); err != nil {
			return err
		}
	}
	return cmp.Or(table.Flush(), out.Flush())
}

// printable spells out what a terminal would obey or hide, so that outside text stays text.
func printable(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) {
		return text
	}
	var out strings.Builder
	for _, r := range text {
		if strconv.IsPrint(r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return out.String()
}

// printableLines is printable, but keeps line ends.
func printableLines(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = printable(line)
	}
	return strings.Join(lines, "\n")
}

func localTime(t time.Time) string { return t.Local().Format(time.DateTime) }
