// Package backup saves a data folder as one file, and puts such a file back.
package backup

import (
	"archive/zip"
	"compress/flate"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/go-json-experiment/json"

	"interlock/internal/durable"
	"interlock/internal/fault"
	"interlock/store"
)

// A backup is a zip archive of store.File and this.
const manifestName = "backup.json"

const maxManifest = 64 << 10

// Manifest describes a backup.
type Manifest struct {
	Time    time.Time   `json:"time"`
	Version string      `json:"version"` // of the Interlock that made it
	KeyID   string      `json:"key_id"`
	Keys    *lockedKeys `json:"keys,omitzero"`
}

// HasKeys reports whether the backup holds the keys, under a passphrase.
func (m Manifest) HasKeys() bool { return m.Keys != nil }

func writeArchive(ctx context.Context, to io.Writer, manifest Manifest, path string) error {
	database, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = database.Close() }() // it was only read
	archive := zip.NewWriter(to)
	archive.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) { return flate.NewWriter(w, flate.BestSpeed) })
	add := func(name string) (io.Writer, error) {
		header := &zip.FileHeader{Name: name, Method: zip.Deflate, Modified: manifest.Time}
		header.SetMode(0o600)
		return archive.CreateHeader(header)
	}
	member, err := add(manifestName)
	if err == nil {
		err = json.MarshalWrite(member, manifest)
	}
	if err == nil {
		member, err = add(store.File)
	}
	if err == nil {
		_, err = io.Copy(member, interruptible{ctx, database})
	}
	return errors.Join(err, archive.Close())
}

// interruptible ends a long copy with its context.
type interruptible struct {
	ctx  context.Context
	from io.Reader
}

func (r interruptible) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.from.Read(p)
}

// Archive is an open backup.
type Archive struct {
	Manifest
	path string
	zip  *zip.ReadCloser
}

// Open reads a backup's manifest.
func Open(path string) (*Archive, error) {
	reader, err := zip.OpenReader(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
		return nil, fault.New(fault.NotFound, "Cannot read the backup: %v.", err)
	}
	a := &Archive{path: path, zip: reader}
	if err != nil {
		return nil, a.unusable(err)
	}
	member, err := reader.Open(manifestName)
	if err == nil {
		err = json.UnmarshalRead(io.LimitReader(member, maxManifest), &a.Manifest)
	}
	if err != nil {
		return nil, errors.Join(a.unusable(err), a.Close())
	}
	return a, nil
}

// Close closes the file.
func (a *Archive) Close() error { return a.zip.Close() }

func (a *Archive) unusable(cause error) error {
	_, corrupt := errors.AsType[flate.CorruptInputError](cause)
	if corrupt || errors.Is(cause, zip.ErrFormat) || errors.Is(cause, zip.ErrChecksum) || errors.Is(cause, io.ErrUnexpectedEOF) {
		return fault.New(fault.Invalid, "Nothing was changed: %s is not a backup, or was cut short or damaged (%v). If it is a copy, compare it with the original.", a.path, cause)
	}
	return fault.New(fault.Invalid, "Nothing was changed: %s is not a backup that this Interlock can restore. %v", a.path, cause)
}

// unpack writes the database into dir.
func (a *Archive) unpack(ctx context.Context, dir string) error {
	member, err := a.zip.Open(store.File)
	if err == nil {
		err = durable.Create(filepath.Join(dir, store.File), interruptible{ctx, member})
	}
	if _, ofDisk := errors.AsType[*fs.PathError](err); err != nil && (!ofDisk || errors.Is(err, fs.ErrNotExist)) {
		return a.unusable(err)
	}
	return err
}
