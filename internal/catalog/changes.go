package catalog

import (
	"context"
	"maps"
	"slices"
	"strings"

	"interlock/internal/capability"
	"interlock/internal/fault"
)

// maxCompared is how many bytes one card compares line by line.
const maxCompared = 8 << 20

// changes compares an identity with its approved copy. Tools are compared only
// if they have been listed.
func (c *Catalog) changes(ctx context.Context, e *entry, approved approvedCopy, server *capability.Server, present onDisk, tools []capability.Tool) []capability.Change {
	var changes []capability.Change
	if server != nil && approved.Server != nil {
		changes = capability.DiffServers(*approved.Server, *server)
		if slices.ContainsFunc(e.fingerprints(), func(f string) bool { return !slices.Contains(e.before.Fingerprints, f) }) {
			changes = append(changes, capability.Change{Name: "secrets", Edit: capability.Modified, Cause: "A secret value differs. Values are never shown."})
		}
	}
	budget := int64(maxCompared)
	changes = append(changes, capability.DiffFiles(approved.Files, present.files, func(file capability.File) ([]byte, bool) {
		if budget -= file.Size; budget < 0 {
			return nil, false
		}
		data, err := c.keptFile(ctx, file)
		if err != nil && slices.Contains(present.files, file) {
			data, err = present.read(file)
		}
		if err == nil && capability.IsText(data) {
			data = []byte(c.vault.RedactSource(string(data)))
		}
		return data, err == nil
	})...)
	if tools != nil && e.before.Listed {
		changes = append(changes, capability.DiffTools(approved.Tools, tools)...)
	}
	for i := range changes {
		changes[i].Before, changes[i].After = c.vault.RedactSource(changes[i].Before), c.vault.RedactSource(changes[i].After)
	}
	return changes
}

func (card *Card) notice(err error) {
	if err != nil {
		card.Notices = append(card.Notices, fault.Public(err).Message)
	}
}

// authorization says where a masked configuration holds or refers to credentials.
func authorization(masked capability.Server) []string {
	var ways []string
	describe := func(where, key, value string) {
		switch {
		case strings.Contains(value, capability.Mask):
			ways = append(ways, where+" holds a secret, which is stored encrypted.")
		case strings.Contains(value, "$") && capability.MaskValue(key, "value") == capability.Mask:
			ways = append(ways, where+" is filled in from the environment: "+value)
		}
	}
	describe("The URL", "", masked.URL)
	describe("The command line", "", strings.Join(masked.Args, " "))
	for _, key := range slices.Sorted(maps.Keys(masked.Headers)) {
		describe("The header "+key, key, masked.Headers[key])
	}
	for _, key := range slices.Sorted(maps.Keys(masked.Env)) {
		describe("The variable "+key, key, masked.Env[key])
	}
	return ways
}
