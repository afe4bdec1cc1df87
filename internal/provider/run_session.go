package provider

import (
	"bufio"
	"bytes"
	"cmp"
	"io"
	"os"
	"path/filepath"
	"time"

	"interlock/internal/capability"
)

// maxRecord is the longest line of a session's file that is read.
const maxRecord = 64 << 20

// Session is a run's session as its hooks name it.
type Session struct {
	ID   string
	File string // in which the provider keeps it
}

// readRecords passes on the finished lines of a session's file from an offset, and returns where they end.
func readRecords(path string, offset int64, take func(line []byte)) int64 {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() <= offset {
		return offset
	}
	file, err := os.Open(path)
	if err != nil {
		return offset
	}
	defer func() { _ = file.Close() }()
	lines := bufio.NewScanner(io.NewSectionReader(file, offset, info.Size()-offset))
	lines.Split(func(data []byte, _ bool) (int, []byte, error) {
		if end := bytes.IndexByte(data, '\n'); end >= 0 {
			return end + 1, data[:end+1], nil
		}
		return 0, nil, nil
	})
	for lines.Buffer(nil, maxRecord); lines.Scan(); offset += int64(len(lines.Bytes())) {
		take(lines.Bytes())
	}
	return offset
}

// HidesSubagents reports whether a provider's output leaves out what its sub-agents do, although they may go ahead with no hook.
func HidesSubagents(p capability.Provider) bool { return p == capability.Gemini }

// subagentFiles returns the files of those sub-agents of a session that may have worked since a time.
func subagentFiles(p capability.Provider, of Session, since time.Time) (files []string) {
	if !HidesSubagents(p) || of.File == "" || !IsWord(of.ID) {
		return nil
	}
	folder := filepath.Join(filepath.Dir(of.File), of.ID)
	entries, _ := os.ReadDir(folder) // it is made for the first
	for _, entry := range entries {
		// Some file systems keep times only to two seconds.
		if info, err := entry.Info(); err == nil && filepath.Ext(entry.Name()) == ".jsonl" && since.Sub(info.ModTime()) < 2*time.Second {
			files = append(files, filepath.Join(folder, entry.Name()))
		}
	}
	return files
}

// Subagents follows the files in which a run's sub-agents record their calls.
type Subagents struct {
	Provider capability.Provider
	Began    time.Time

	read map[string]subagent // by file
}

// subagent is how far one's file has been read.
type subagent struct {
	offset int64
	idle   time.Time // when it began, or its last calls had all ended
}

// subagentRecord is a line of such a file. A message is written again whenever it changes.
type subagentRecord struct {
	Began time.Time `json:"startTime"`
	Calls []struct {
		Status string    `json:"status"`
		Time   time.Time `json:"timestamp"`
	} `json:"toolCalls"`
}

// Ran returns an [Update.Ran] for each tool that has run since it was last called.
func (s *Subagents) Ran(of Session) (ran []time.Time) {
	if s.read == nil {
		s.read = map[string]subagent{}
	}
	for _, file := range subagentFiles(s.Provider, of, s.Began) {
		at := s.read[file]
		at.offset = readRecords(file, at.offset, func(line []byte) {
			var record subagentRecord
			if decodePayload(line, &record) != nil {
				return
			}
			at.idle = cmp.Or(at.idle, record.Began, s.Began)
			asked := at.idle
			for _, call := range record.Calls {
				if call.Status == "success" && call.Time.After(asked) && call.Time.After(s.Began) {
					ran = append(ran, asked)
				}
				if (call.Status == "success" || call.Status == "error") && call.Time.After(at.idle) {
					at.idle = call.Time
				}
			}
		})
		s.read[file] = at
	}
	return ran
}
