package docs

import (
	"strings"
	"testing"
)

func TestContentsListsEveryPage(t *testing.T) {
	pages := Pages()
	for _, page := range pages[1:] {
		if !strings.Contains(pages[0].Markdown, "("+page.Name+".md)") {
			t.Errorf("%s is not in the contents", page.Name)
		}
	}
	if pages[0].Name != contents {
		t.Errorf("the first page is %s", pages[0].Name)
	}
}

func TestSearchPrefersSectionsWithMoreOfTheWords(t *testing.T) {
	if hits := Search("Forgotten PASSWORD"); len(hits) == 0 || hits[0].Page != "users" || hits[0].Excerpt == "" {
		t.Errorf("hits %+v", hits)
	}
	for _, query := range []string{"", "xyzzy"} {
		if hits := Search(query); len(hits) > 0 {
			t.Errorf("%q finds %+v", query, hits)
		}
	}
}
