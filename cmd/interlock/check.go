package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"interlock/internal/capability"
	"interlock/internal/fault"
	"interlock/internal/hook"
	"interlock/internal/policy"
	"interlock/internal/policy/disk"
	"interlock/internal/policy/policyfile"
	"interlock/internal/provider"
	"interlock/internal/settings"
	"interlock/internal/shell"
	"interlock/internal/station"
)

// maxBatchLine has room for the longest command with every byte escaped.
const maxBatchLine = 8 * shell.MaxLine

func checkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "check [--policy FILE] -- LINE",
		Short:   "Show the decision on a shell line, without running it",
		Example: "  interlock check -- 'git add -A && git push'\n  interlock check --policy policy.yaml --batch < lines.jsonl",
	}
	asJSON := jsonFlag(cmd)
	file := cmd.Flags().String("policy", "", "a policy file to use in place of the stored policy")
	caller := cmd.Flags().String("provider", "", "also apply the own denies of claude, codex, gemini or cursor")
	batch := cmd.Flags().Bool("batch", false, `read {"command": ...} lines from standard input, and print one line of JSON for each`)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *batch == (len(args) > 0) {
			return usageError(cmd, "give either a line after -- or --batch")
		}
		decide, err := lineChecker(cmd, *file, capability.Provider(*caller))
		if err != nil {
			return err
		}
		if *batch {
			return checkBatch(cmd, decide)
		}
		verdict := decide(lineOf(args))
		if *asJSON {
			return printJSON(cmd, verdict)
		}
		return printVerdict(cmd, verdict)
	}
	return cmd
}

// lineOf takes one argument as the line. Among several, one with a space was
// quoted, and is quoted again.
func lineOf(args []string) string {
	for i, arg := range args {
		if len(args) > 1 && strings.ContainsAny(arg, " \t\n") {
			args[i] = shell.Quote(arg)
		}
	}
	return strings.Join(args, " ")
}

// lineChecker returns the function that judges lines in the current folder:
// under the file, or else the stored policy, or else a new station's. The caller may be empty.
func lineChecker(cmd *cobra.Command, file string, caller capability.Provider) (func(line string) policy.Verdict, error) {
	config, err := stationConfig(cmd)
	if err != nil {
		return nil, err
	}
	dir, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	var native []policy.NativeDeny
	if caller != "" {
		if err := hook.CheckProvider(caller); err != nil {
			return nil, err
		}
		native = provider.NewScanner(config.Machine).In(caller, dir).Denies()
	}
	stack := policy.Stack{Protected: config.Protection(&settings.Config{Access: settings.Access{Port: settings.DefaultPort}})}
	var project string
	if cmd.Flags().Changed("policy") {
		parsed, err := policyfile.Read(file)
		if err != nil {
			return nil, err
		}
		stack.Station = policy.Compile(parsed.Policy)
	} else if s, err := station.OpenExisting(cmd.Context(), config); err == nil {
		view := s.Settings.View()
		stack = view.Stack("")
		if found := view.ProjectAt(dir); found != nil {
			stack, project = view.Stack(found.ID), view.Folder(found)
		}
		if err := s.Close(); err != nil {
			return nil, err
		}
	} else if !fault.Is(err, fault.NotFound) {
		return nil, err
	}
	env := disk.Env(dir, project, config.Machine.Home)
	return func(line string) policy.Verdict {
		return stack.Decide(policy.Action{Category: policy.Shell, Line: line, Native: native, Env: env})
	}, nil
}

func printVerdict(cmd *cobra.Command, verdict policy.Verdict) error {
	if err := say(cmd, "%s: %s", verdict.Decision.Title(), verdict.Reason); err != nil || len(verdict.Steps) < 2 {
		return err
	}
	rows := make([][]string, len(verdict.Steps))
	for i, step := range verdict.Steps {
		rows[i] = []string{step.Decision.Title(), step.Category.Title(), step.Reason}
	}
	return printTable(cmd, "", []string{"DECISION", "CATEGORY", "REASON"}, rows)
}

// checkBatch answers every line of input. One that is not a command gets a Deny
// with an error, and fails the run at its end unless it is blank.
func checkBatch(cmd *cobra.Command, decide func(string) policy.Verdict) error {
	type answer struct {
		policy.Verdict
		Error string `json:"error,omitempty"`
	}
	in := bufio.NewReaderSize(transform.NewReader(cmd.InOrStdin(), unicode.BOMOverride(transform.Nop)), maxBatchLine)
	out := bufio.NewWriter(cmd.OutOrStdout())
	encoder := jsontext.NewEncoder(out, jsontext.AllowInvalidUTF8(true))
	var failure error
	for number := 1; ; number++ {
		line, err := in.ReadSlice('\n')
		if len(line) == 0 && errors.Is(err, io.EOF) {
			return errors.Join(failure, out.Flush())
		}
		command, problem := batchCommand(line)
		blank := len(bytes.TrimSpace(line)) == 0
		for errors.Is(err, bufio.ErrBufferFull) {
			problem = fmt.Errorf("it is longer than the limit of %d MiB", maxBatchLine>>20)
			_, err = in.ReadSlice('\n')
		}
		if err != nil && !errors.Is(err, io.EOF) {
			return errors.Join(err, out.Flush())
		}
		var result answer
		if problem == nil {
			result.Verdict = decide(command)
		} else {
			problem = fmt.Errorf(`line %d is not {"command": "..."}: %w`, number, problem)
			result = answer{policy.Verdict{Decision: policy.Deny, Reason: "The input cannot be read."}, problem.Error()}
			if failure == nil && !blank {
				failure = problem
			}
		}
		err = json.MarshalEncode(encoder, result)
		if err == nil && in.Buffered() == 0 { // the caller may be waiting for this answer
			err = out.Flush()
		}
		if err != nil {
			return err
		}
	}
}

func batchCommand(line []byte) (string, error) {
	var request struct {
		Command *string `json:"command"`
	}
	if err := json.Unmarshal(line, &request); err != nil {
		return "", err
	}
	if request.Command == nil {
		return "", errors.New("it has no command")
	}
	return *request.Command, nil
}
