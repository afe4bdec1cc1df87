package provider

import (
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
	"pgregory.net/rapid"
)

func TestPlainFieldsAgreeWithYAML(t *testing.T) {
	piece := rapid.SampledFrom([]string{"use", "é", " ", " ", ":", "#", "\"", "'", ", ", "[", "{", "- ", "|", "&a", "\t", "\r", "\n", "\n ", "\u0085", "\xff", "\nname: x"})
	rapid.Check(t, func(t *rapid.T) {
		head := "---\ndescription: a" + strings.Join(rapid.SliceOfN(piece, 0, 5).Draw(t, "pieces"), "") + "\n"
		got, plain := plainFields(head)
		if !plain {
			return
		}
		var doc yaml.Node
		if err := yaml.Unmarshal([]byte(head), &doc); err != nil {
			t.Fatalf("%q: %v", head, err)
		}
		var want []Field
		for pair := range slices.Chunk(doc.Content[0].Content, 2) {
			want = append(want, Field{pair[0].Value, pair[1].Value})
		}
		if !slices.Equal(got, want) {
			t.Fatalf("%q: got %q, want %q", head, got, want)
		}
	})
}
