package journal

import (
	"fmt"
	"strconv"
	"strings"

	"interlock/internal/fault"
)

// markBytes is how much of each hash a mark has.
const markBytes = 16

// mark stands for a host's journal up to one row. Whoever can write the database can
// also work its chain out anew, but cannot make that agree with a mark kept elsewhere.
type mark struct {
	host    string
	seq     int64
	chain   string // that row's chain value
	lasting string // a chain of only the rows that never expire, which no expiry interrupts
}

func (m mark) String() string { return fmt.Sprintf("%s:%d:%s:%s", m.host, m.seq, m.chain, m.lasting) }

func parseMark(text string) (m mark, err error) {
	parts := strings.Split(strings.TrimSpace(text), ":")
	if len(parts) == 4 && len(parts[2]) == 2*markBytes && len(parts[3]) == 2*markBytes {
		if seq, err := strconv.ParseInt(parts[1], 10, 64); err == nil && seq > 0 {
			return mark{parts[0], seq, parts[2], parts[3]}, nil
		}
	}
	return m, fault.Field("marks", "%.40q is not a mark. Give one as an earlier check printed it.", text)
}
