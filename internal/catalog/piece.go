package catalog

import (
	"context"
	"errors"
	"slices"
	"sync"

	"interlock/internal/capability"
	"interlock/internal/fault"
)

// pieceSize is the most bytes of files that travel in one message.
const pieceSize = 1 << 20

// span asks for an identity's bytes, from an offset in one of its files on.
type span struct {
	Ref
	Transfer string `json:"transfer,omitzero"` // that entitles a host to them
	File     int    `json:"file"`              // its place in the list
	Offset   int64  `json:"offset,omitzero"`
}

// piece is the rest of that file or as much as fits, and then as many whole files as fit.
type piece struct {
	Parts    [][]byte `json:"parts"`
	Withheld bool     `json:"withheld,omitzero"` // the file holds a secret, and stays where it is
}

var errWithheld = errors.New("the file holds a secret of its host")

// cutter cuts files into pieces. It keeps the one that is being cut, which is otherwise read once for each piece.
type cutter struct {
	mu     sync.Mutex
	digest capability.Digest
	data   []byte
}

func (k *cutter) cut(files []capability.File, at span, read func(capability.File) ([]byte, error)) (piece, error) {
	if at.File < 0 || at.File >= len(files) || at.Offset < 0 || at.Offset > files[at.File].Size {
		return piece{}, fault.New(fault.Invalid, "%s has no such part.", at.Name)
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	first, data := files[at.File], k.data
	if k.digest != first.Digest || at.Offset == 0 {
		var err error
		if data, err = read(first); errors.Is(err, errWithheld) {
			return piece{Withheld: true}, nil
		} else if err != nil {
			return piece{}, err
		}
	}
	rest := data[min(at.Offset, int64(len(data))):]
	if len(rest) > pieceSize {
		k.digest, k.data = first.Digest, data
		return piece{Parts: [][]byte{rest[:pieceSize]}}, nil
	}
	k.digest, k.data = "", nil
	out, room := piece{Parts: [][]byte{rest}}, int64(pieceSize-len(rest))
	for _, file := range files[at.File+1:] {
		if room -= file.Size; room < 0 {
			break
		}
		data, err := read(file)
		if err != nil { // it is told when that file is asked for
			break
		}
		out.Parts = append(out.Parts, data)
	}
	return out, nil
}

// gather returns a function that reads the files through pieces, in the fewest messages if it is called in their order.
// Its caller checks the bytes against their digest.
func gather(files []capability.File, ask func(file int, offset int64) (piece, error)) func(capability.File) ([]byte, error) {
	var next int
	var ahead [][]byte // the files from next on
	return func(file capability.File) ([]byte, error) {
		if next >= len(files) || files[next] != file {
			next, ahead = slices.Index(files, file), nil
		}
		at := next
		if next++; len(ahead) > 0 {
			data := ahead[0]
			ahead = ahead[1:]
			return data, nil
		}
		var data []byte
		for {
			got, err := ask(at, int64(len(data)))
			switch {
			case err != nil:
				return nil, err
			case got.Withheld:
				return nil, errWithheld
			case len(got.Parts) == 0:
				return data, nil
			}
			if data, ahead = append(data, got.Parts[0]...), got.Parts[1:]; int64(len(data)) >= file.Size || len(got.Parts[0]) < pieceSize {
				return data, nil
			}
		}
	}
}

// filesAt returns an identity's files as another host has them. The list is checked against the digest.
func (c *Catalog) filesAt(ctx context.Context, p *place) (onDisk, error) {
	files := p.Programs
	if p.Server == nil {
		waiting, cancel := context.WithTimeout(ctx, readingTime)
		defer cancel()
		var err error
		if files, err = askFiles.Call(waiting, c.fleet, p.Host, p.Ref); err != nil {
			return onDisk{}, err
		}
		if err := capability.CheckBundle(p.Digest, files); err != nil {
			return onDisk{}, fault.New(fault.Unavailable, "%s did not send the files of %s. %v", c.fleet.Name(p.Host), p.Name, err)
		}
	}
	return onDisk{p.Ref, files, gather(files, func(file int, offset int64) (piece, error) {
		waiting, cancel := context.WithTimeout(ctx, 3*readingTime)
		defer cancel()
		return askPiece.Call(waiting, c.fleet, p.Host, span{Ref: p.Ref, File: file, Offset: offset})
	})}, nil
}

func (c *Catalog) ownFiles(ctx context.Context, ref Ref) (onDisk, error) {
	_, e, _, err := c.ownPlace(ctx, ref)
	if err != nil {
		return onDisk{}, err
	}
	return c.presentFiles(ctx, e)
}

func (c *Catalog) filesForStation(ctx context.Context, ref Ref) ([]capability.File, error) {
	present, err := c.ownFiles(ctx, ref)
	return present.files, err
}

// pieceForStation lets a reviewer read what this host has published, and nothing else on its disk.
func (c *Catalog) pieceForStation(ctx context.Context, at span) (piece, error) {
	present, err := c.ownFiles(ctx, at.Ref)
	if err != nil {
		return piece{}, err
	}
	return c.cutter.cut(present.files, at, func(file capability.File) ([]byte, error) {
		data, err := present.read(file)
		if text := string(data); c.vault.RedactKnown(text) != text {
			return nil, errWithheld
		}
		return data, err
	})
}
