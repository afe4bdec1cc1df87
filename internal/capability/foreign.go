package capability

import (
	"slices"
	"strings"

	"interlock/internal/fault"
)

// The checks in this file are for what another computer says of an identity.

// Valid reports whether the digest is spelled as one.
func (d Digest) Valid() bool {
	digits, ok := strings.CutPrefix(string(d), "sha256:")
	return ok && len(digits) == 64 && strings.Trim(digits, "0123456789abcdef") == ""
}

// CheckBundle refuses a list of files that is not, in its order, the one of the digest, or that is past the limits.
func CheckBundle(digest Digest, files []File) error {
	var size int64
	for _, file := range files {
		if size += file.Size; file.Size < 0 || file.Size > MaxBundleBytes || size > MaxBundleBytes || len(files) > MaxBundleFiles {
			return fault.New(fault.Limit, "A bundle can have 10,000 files and 256 MiB at most.")
		}
	}
	if bundle := NewBundle(slices.Clone(files)); len(files) == 0 || bundle.Digest != digest || !slices.Equal(bundle.Files, files) {
		return fault.New(fault.Invalid, "The list of files is not that of the digest %s.", digest.Short())
	}
	return nil
}
