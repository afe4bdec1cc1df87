package catalog

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"interlock/internal/account"
	"interlock/internal/capability"
	"interlock/internal/fault"
	"interlock/store"
	"interlock/store/db"
)

// FileText is one file of a skill, or a server's script, for reading.
type FileText struct {
	capability.File
	Text    string `json:"text"`             // with secrets masked
	Omitted string `json:"omitted,omitzero"` // why there is no text
}

// ReadFile returns one of an identity's files as it is on disk, provided that it
// still has the identity's bytes.
func (c *Catalog) ReadFile(ctx context.Context, actor account.Actor, ref Ref, path string) (FileText, error) {
	if err := actor.Need(account.Read); err != nil {
		return FileText{}, err
	}
	x, err := c.indexed(ctx)
	if err != nil {
		return FileText{}, err
	}
	e, err := x.find(ref)
	if err != nil {
		return FileText{}, err
	}
	present, err := c.presentFiles(e)
	if err != nil {
		return FileText{}, err
	}
	return c.fileText(ref, present.files, path, present.read)
}

// ReadApprovedFile returns a file as it was approved under ref's digest. With no
// digest, it is the name's present approval. An agent reads only skills whose
// approval stands, and which no rule denies it.
func (c *Catalog) ReadApprovedFile(ctx context.Context, actor account.Actor, ref Ref, path string) (FileText, error) {
	if err := actor.NeedOrAgent(account.Read); err != nil {
		return FileText{}, err
	}
	x, err := c.indexed(ctx)
	if err != nil {
		return FileText{}, err
	}
	a := newestApproval(x.approvals[ref.Digest], ref.Name)
	if a == nil || actor.IsAgent() {
		if a, err = x.standingApproval(actor, ref); err != nil {
			return FileText{}, err
		}
	}
	approved, err := c.approvedCopy(ctx, a)
	if err != nil {
		return FileText{}, err
	}
	return c.fileText(ref, approved.Files, path, func(file capability.File) ([]byte, error) { return c.keptFile(ctx, file) })
}

func (c *Catalog) fileText(ref Ref, files []capability.File, path string, read func(capability.File) ([]byte, error)) (FileText, error) {
	i := slices.IndexFunc(files, func(file capability.File) bool { return file.Path == path })
	if i < 0 {
		return FileText{}, fault.New(fault.NotFound, "%s has no file %q.", ref.Name, path)
	}
	text := FileText{File: files[i]}
	if text.Size > capability.MaxText {
		text.Omitted = "It is larger than 1 MiB."
		return text, nil
	}
	data, err := read(text.File)
	switch {
	case err != nil:
		return FileText{}, err
	case capability.IsText(data):
		text.Text = c.vault.RedactSource(string(data))
	default:
		text.Omitted = "It is not text."
	}
	return text, nil
}

// onDisk is an identity's files where they lie.
type onDisk struct {
	ref    Ref
	files  []capability.File
	locate func(path string) string
}

// presentFiles looks for a place on this host that still has the identity.
func (c *Catalog) presentFiles(e *entry) (onDisk, error) {
	for _, p := range e.places {
		if p.Host != c.store.Host {
			continue
		}
		if p.Server != nil {
			return onDisk{e.Ref, p.Programs, func(path string) string {
				return p.Locations[slices.IndexFunc(p.Programs, func(file capability.File) bool { return file.Path == path })]
			}}, nil
		}
		if bundle, err := c.scanner.Hasher.Bundle(p.Source); err == nil && bundle.Digest == e.Digest {
			return onDisk{e.Ref, bundle.Files, func(path string) string { return filepath.Join(p.Source, filepath.FromSlash(path)) }}, nil
		}
	}
	return onDisk{}, changedOnDisk(e.Ref)
}

func changedOnDisk(ref Ref) error {
	return fault.New(fault.Conflict, "The files of %s have changed since it was scanned. Scan again, and look at it anew.", ref.Name)
}

// read returns a file's bytes only if they have its digest.
func (o onDisk) read(file capability.File) ([]byte, error) {
	path := o.locate(file.Path)
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil, changedOnDisk(o.ref)
	}
	opened, err := os.Open(path)
	if err != nil {
		return nil, fault.New(fault.Unavailable, "Cannot read a file of %s: %v.", o.ref.Name, err)
	}
	defer func() { _ = opened.Close() }() // it was only read
	data, err := io.ReadAll(io.LimitReader(opened, file.Size+1))
	if err != nil || capability.Sum(data) != file.Digest {
		return nil, changedOnDisk(o.ref)
	}
	return data, nil
}

func (c *Catalog) keptFile(ctx context.Context, file capability.File) ([]byte, error) {
	sealed, err := c.store.Read.ApprovedFile(ctx, string(file.Digest))
	if err != nil {
		return nil, err
	}
	return c.vault.Unseal("file "+string(file.Digest), sealed)
}

// copyEntry gives a review its record and its copy: every file of a skill, and
// those of a server's programs that can be shown.
func (c *Catalog) copyEntry(ctx context.Context, keeper *fileKeeper, e *entry, r *review, by string) error {
	present, err := c.presentFiles(e)
	if err != nil {
		return err
	}
	r.approval = approval{Ref: e.Ref, By: by, Time: time.Now(), Description: e.description(), Fingerprints: e.fingerprints()}
	r.copy = approvedCopy{Server: e.places[0].Server, Files: present.files}
	for _, file := range present.files {
		if e.Kind == capability.MCP && file.Size > capability.MaxText {
			continue
		}
		data, err := present.read(file)
		if err == nil {
			err = keeper.keep(ctx, file.Digest, data)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// fileKeeper stores files by their digests ahead of the approval that names them,
// a few megabytes a commit, so that no call waits long behind a large bundle.
type fileKeeper struct {
	catalog *Catalog
	waiting []db.PutApprovedFileParams
	size    int
}

func (k *fileKeeper) keep(ctx context.Context, digest capability.Digest, data []byte) error {
	const batch = 4 << 20
	k.waiting = append(k.waiting, db.PutApprovedFileParams{Digest: string(digest), Sealed: k.catalog.vault.Seal("file "+string(digest), data)})
	if k.size += len(data); k.size < batch {
		return nil
	}
	return k.flush(ctx)
}

func (k *fileKeeper) flush(ctx context.Context) error {
	waiting := k.waiting
	if k.waiting, k.size = nil, 0; len(waiting) == 0 {
		return nil
	}
	return k.catalog.store.Write(ctx, func(tx *store.Tx) error {
		for _, row := range waiting {
			if err := tx.PutApprovedFile(ctx, row); err != nil {
				return err
			}
		}
		return nil
	})
}
