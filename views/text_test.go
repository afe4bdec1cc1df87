package views

import (
	"html"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"interlock/internal/policy"
)

func TestInvisibleCharactersAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"ls\t-l\ncafé 日本 ⚠\ufe0f":   "ls\t-l\ncafé 日本 ⚠\ufe0f",
		"rm \u202etxt.sh":           "rm ‹U+202E›txt.sh",
		"a\u200bb\u00a0c\u3164":     "a‹U+200B›b‹U+00A0›c‹U+3164›",
		"ok\r\x1b[2K\x00":           "ok‹U+000D›‹U+001B›[2K‹U+0000›",
		"hi\U000e0041\ufe0f\u2800":  "hi‹U+E0041›‹U+FE0F›‹U+2800›",
		"⚠\ufe0f\ufe0f \xff \ufffd": "⚠\ufe0f‹U+FE0F› ‹0xFF› \ufffd",
	} {
		if got := PlainText(text); got != want {
			t.Errorf("PlainText(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestTextStaysText(t *testing.T) {
	named := regexp.MustCompile(`<span class="invisible"[^>]*>([^<]*)</span>`)
	pieces := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"<script>", "</bdi>", `"`, "&lt;", "\u202e", "\xff"}))
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(pieces).Draw(t, "pieces"), "")
		var page strings.Builder
		if err := Text(text).Render(t.Context(), &page); err != nil {
			t.Fatal(err)
		}
		inside := named.ReplaceAllString(strings.TrimSuffix(strings.TrimPrefix(page.String(), `<bdi dir="ltr">`), "</bdi>"), "‹$1›")
		if strings.ContainsAny(inside, "<>") || html.UnescapeString(inside) != PlainText(text) {
			t.Fatalf("%q became %s", text, &page)
		}
	})
}

func TestArgumentsAreIndentedAndOtherwiseExact(t *testing.T) {
	if got, want := arguments(policy.MCP, `{"n":9007199254740993.0,"s":"\u0041"}`), "{\n  \"n\": 9007199254740993.0,\n  \"s\": \"\\u0041\"\n}"; got != want {
		t.Errorf("got %s", got)
	}
	deep := strings.Repeat(`{"a":`, 5000) + "1" + strings.Repeat("}", 5000)
	for text, category := range map[string]policy.Category{`{"a":1}`: policy.Shell, `{"cut":"sho`: policy.MCP, deep: policy.MCP} {
		if got := arguments(category, text); got != text {
			t.Errorf("%.40s became %.40s", text, got)
		}
	}
}
