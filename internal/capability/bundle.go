package capability

import (
	"slices"
	"strconv"
	"strings"
)

// A bundle past either limit is listed but has no digest.
const (
	MaxBundleFiles = 10_000
	MaxBundleBytes = 256 << 20
)

// File is one file of a bundle, or a local program that a server names.
type File struct {
	Path       string `json:"path"` // relative with slashes in a bundle; as written for a program
	Size       int64  `json:"size"`
	Executable bool   `json:"executable,omitzero"`
	Digest     Digest `json:"digest"`
}

// Bundle is everything in a skill's folder.
type Bundle struct {
	Files  []File `json:"files"` // by path
	Digest Digest `json:"digest"`
	// Links are the full paths of its symbolic links, whose targets can change elsewhere.
	Links []string `json:"-"`
}

// NewBundle sorts files, which it keeps, and identifies them.
func NewBundle(files []File) Bundle {
	slices.SortFunc(files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	e := newEncoder("skill")
	for _, file := range files {
		e.strings(file.Path, strconv.FormatBool(file.Executable), string(file.Digest))
	}
	return Bundle{Files: files, Digest: e.digest()}
}
