package catalog

import (
	"context"
	"database/sql"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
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
	x, err := c.everywhere(ctx, "")
	if err != nil {
		return FileText{}, err
	}
	e, err := x.find(ref)
	if err != nil {
		return FileText{}, err
	}
	present, err := c.reviewedFiles(ctx, x, e)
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
	x, err := c.indexFor(ctx, actor)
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
	case errors.Is(err, errWithheld):
		text.Omitted = "It holds a secret of its host, so it stays there. Read it on that computer."
	case err != nil:
		return FileText{}, err
	case capability.IsText(data):
		text.Text = c.vault.RedactSource(string(data))
	default:
		text.Omitted = "It is not text."
	}
	return text, nil
}

// onDisk is an identity's files where they lie, on this host or another.
type onDisk struct {
	ref   Ref
	files []capability.File
	load  func(capability.File) ([]byte, error)
}

// presentFiles looks for a place that still has the identity: on this host, or else on another that is online.
func (c *Catalog) presentFiles(ctx context.Context, e *entry) (onDisk, error) {
	failure, asked := changedOnDisk(e.Ref), 0
	for _, p := range e.places {
		switch {
		case p.Host == c.store.Host && p.Server != nil:
			return filesIn(e.Ref, p.Programs, func(file capability.File) string { return p.Locations[slices.Index(p.Programs, file)] }), nil
		case p.Host == c.store.Host:
			if bundle, err := c.scanner.Hasher.Bundle(p.Source); err == nil && bundle.Digest == e.Digest {
				return filesIn(e.Ref, bundle.Files, func(file capability.File) string { return filepath.Join(p.Source, filepath.FromSlash(file.Path)) }), nil
			}
		case !c.online(p.Host) && (p.Server == nil || len(p.Programs) > 0):
			failure = fault.New(fault.Unavailable, "The files of %s are on %s, which is offline.", e.Name, c.fleet.Name(p.Host))
		case asked < 2 && e.Digest != "":
			present, err := c.filesAt(ctx, p)
			if failure, asked = err, asked+1; err == nil {
				return present, nil
			}
		}
	}
	return onDisk{}, failure
}

// reviewedFiles is presentFiles, but takes the approved copy of the same digest, which has the same bytes, before it asks another host.
func (c *Catalog) reviewedFiles(ctx context.Context, x *index, e *entry) (onDisk, error) {
	a := newestApproval(x.approvals[e.Digest], e.Name)
	if a == nil || e.places[0].Host == x.host {
		return c.presentFiles(ctx, e)
	}
	approved, err := c.approvedCopy(ctx, a)
	present := sync.OnceValues(func() (onDisk, error) { return c.presentFiles(ctx, e) })
	return onDisk{e.Ref, approved.Files, func(file capability.File) ([]byte, error) {
		if data, err := c.keptFile(ctx, file); err == nil {
			return data, nil
		}
		there, err := present()
		if err != nil {
			return nil, err
		}
		return there.load(file)
	}}, err
}

func filesIn(ref Ref, files []capability.File, locate func(capability.File) string) onDisk {
	return onDisk{ref, files, func(file capability.File) ([]byte, error) {
		path := locate(file)
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() != file.Size {
			return nil, changedOnDisk(ref)
		}
		opened, err := os.Open(path)
		if err != nil {
			return nil, fault.New(fault.Unavailable, "Cannot read a file of %s: %v.", ref.Name, err)
		}
		defer func() { _ = opened.Close() }() // it was only read
		data := make([]byte, file.Size+1)     // a byte more shows that it has grown
		n, err := io.ReadFull(opened, data)
		if int64(n) != file.Size || !errors.Is(err, io.ErrUnexpectedEOF) && !errors.Is(err, io.EOF) {
			return nil, changedOnDisk(ref)
		}
		return data[:n], nil
	}}
}

func changedOnDisk(ref Ref) error {
	return fault.New(fault.Conflict, "The files of %s have changed since it was scanned. Scan again, and look at it anew.", ref.Name)
}

// read returns a file's bytes only if they have its digest.
func (o onDisk) read(file capability.File) ([]byte, error) {
	data, err := o.load(file)
	if err == nil && (capability.Sum(data) != file.Digest || int64(len(data)) != file.Size) {
		return nil, changedOnDisk(o.ref)
	}
	return data, err
}

// pieceKey names the row with a kept file's bytes from that offset on.
func pieceKey(digest capability.Digest, offset int) string {
	if offset == 0 {
		return string(digest)
	}
	return string(digest) + "+" + strconv.Itoa(offset)
}

func (c *Catalog) keptFile(ctx context.Context, file capability.File) ([]byte, error) {
	data := make([]byte, 0, file.Size)
	for {
		key := pieceKey(file.Digest, len(data))
		sealed, err := c.store.Read.ApprovedFile(ctx, key)
		if errors.Is(err, sql.ErrNoRows) {
			return nil, fault.New(fault.Conflict, "There is no copy of %s here. A file that holds a secret of its host stays there.", file.Path)
		} else if err != nil {
			return nil, err
		}
		piece, err := c.vault.Unseal("file "+key, sealed)
		if data = append(data, piece...); err != nil || len(piece) == 0 || int64(len(data)) >= file.Size {
			return data, err
		}
	}
}

// copyEntry gives a review its record and its copy: every file of a skill, and
// those of a server's programs that can be shown.
func (c *Catalog) copyEntry(ctx context.Context, keeper *fileKeeper, e *entry, present onDisk, r *review, by string) error {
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
		if err != nil && !errors.Is(err, errWithheld) {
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
	for offset := 0; offset == 0 || offset < len(data); offset += batch {
		key, piece := pieceKey(digest, offset), data[offset:min(offset+batch, len(data))]
		k.waiting = append(k.waiting, db.PutApprovedFileParams{Digest: key, Sealed: k.catalog.vault.Seal("file "+key, piece)})
		if k.size += len(piece); k.size < batch {
			continue
		}
		if err := k.flush(ctx); err != nil {
			return err
		}
	}
	return nil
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
