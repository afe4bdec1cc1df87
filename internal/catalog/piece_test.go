package catalog

import (
	"bytes"
	"errors"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"interlock/internal/capability"
)

func TestFilesArriveWholeInAnyOrderAndPiecesStaySmall(t *testing.T) {
	source := make([]byte, 2*pieceSize+16)
	for i := range source {
		source[i] = byte(i % 251)
	}
	sizes := rapid.SampledFrom([]int64{0, 1, 7, pieceSize - 7, pieceSize, pieceSize + 1, 2 * pieceSize})
	rapid.Check(t, func(t *rapid.T) {
		var files []capability.File
		for i, size := range rapid.SliceOfN(sizes, 1, 5).Draw(t, "sizes") {
			files = append(files, capability.File{Path: strconv.Itoa(i), Size: size, Digest: capability.Digest(strconv.Itoa(i))})
		}
		withheld := rapid.IntRange(0, 9).Draw(t, "withheld")
		content := func(file capability.File) ([]byte, error) {
			i, _ := strconv.Atoi(file.Path)
			if i == withheld {
				return nil, errWithheld
			}
			return source[i:][:file.Size], nil
		}
		var sender cutter
		read := gather(files, func(file int, offset int64) (piece, error) {
			cut, err := sender.cut(files, span{File: file, Offset: offset}, content)
			if size := len(bytes.Join(cut.Parts, nil)); size > pieceSize {
				t.Fatalf("a piece has %d bytes", size)
			}
			return cut, err
		})
		for _, file := range append(rapid.SliceOfN(rapid.SampledFrom(files), 0, 3).Draw(t, "first"), files...) {
			want, wantErr := content(file)
			if got, err := read(file); !bytes.Equal(got, want) || !errors.Is(err, wantErr) {
				t.Fatalf("file %s arrived with %d of %d bytes, and %v", file.Path, len(got), len(want), err)
			}
		}
	})
}
