// Package identity reads the disk to tell what a skill, a script or a server's
// program is right now. Bytes are hashed once, and again whenever the file's
// metadata differs.
package identity

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"sync"
	"time"

	"interlock/internal/capability"
)

// maxRemembered bounds each of a Hasher's memories; a full one starts over.
const maxRemembered = 500_000

// Hasher remembers digests by file metadata. The zero value is ready, and it is
// safe for concurrent use.
type Hasher struct {
	// Saw, if set, is shown each small file as it is hashed, which spares reading it
	// again. It may be called concurrently, and must not keep content.
	Saw func(path string, digest capability.Digest, content []byte)

	files   memory[hashed]
	bundles memory[*walked]
	folders memory[listed]
}

type hashed struct {
	stamp  stamp
	digest capability.Digest
}

type memory[T any] struct {
	mu     sync.RWMutex
	byPath map[string]T
}

func (m *memory[T]) get(path string) (T, bool) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	value, ok := m.byPath[path]
	return value, ok
}

func (m *memory[T]) put(path string, value T) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.byPath == nil || len(m.byPath) >= maxRemembered {
		m.byPath = map[string]T{}
	}
	m.byPath[path] = value
}

// stamp is the metadata that any change to a file changes, the change time
// being the one that a program cannot set back.
type stamp struct {
	device, inode     uint64
	size              int64
	modified, changed int64 // Unix nanoseconds
	mode              fs.FileMode
	linked            bool // the path is a link to the file
}

// settled reports whether a later write would be sure to alter the stamp. File
// systems' clocks tick coarsely, and a second write within the tick shows nothing.
func (s stamp) settled(now time.Time) bool {
	tick := 50 * time.Millisecond
	if s.changed%int64(10*time.Millisecond) == 0 {
		tick = 2 * time.Second
	}
	return now.UnixNano()-s.changed > int64(tick)
}

var errNotRegular = errors.New("not a regular file")

// File identifies the regular file at path, following links.
func (h *Hasher) File(path string) (capability.File, error) {
	at, err := anchor{}.stat(path)
	if err != nil {
		return capability.File{}, err
	}
	return h.file(anchor{}, path, at, time.Now())
}

// file identifies a file whose stamp was taken after now.
func (h *Hasher) file(in anchor, path string, at stamp, now time.Time) (capability.File, error) {
	if !at.mode.IsRegular() {
		return capability.File{}, &fs.PathError{Op: "hash", Path: path, Err: errNotRegular}
	}
	known, ok := h.files.get(path)
	if !ok || known.stamp != at {
		digest, err := h.hash(in, path, at.size)
		if err != nil {
			return capability.File{}, err
		}
		known = hashed{at, digest}
		if at.settled(now) {
			h.files.put(path, known)
		}
	}
	return capability.File{Path: path, Size: at.size, Executable: at.mode&0o100 != 0, Digest: known.digest}, nil
}

var buffers = sync.Pool{New: func() any { return new([64 << 10]byte) }}

// hash reads a file of that size. One that keeps growing is refused, not followed.
func (h *Hasher) hash(in anchor, path string, size int64) (capability.Digest, error) {
	file, err := in.open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }() // it was only read
	buffer := buffers.Get().(*[64 << 10]byte)
	defer buffers.Put(buffer)
	sum := sha256.New()
	for read := int64(0); read <= size; {
		n, err := file.Read(buffer[:])
		sum.Write(buffer[:n])
		read += int64(n)
		if read == size && n < len(buffer) {
			digest := capability.FromSum(sum.Sum(nil))
			if h.Saw != nil && int64(n) == size {
				h.Saw(path, digest, buffer[:n])
			}
			return digest, nil
		}
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return "", &fs.PathError{Op: "read", Path: path, Err: err}
		}
	}
	return "", fmt.Errorf("%s changed while it was read", path)
}
