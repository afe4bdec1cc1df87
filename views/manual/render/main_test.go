package main

import (
	"regexp"
	"strings"
	"testing"

	"interlock/docs"
	"interlock/views/manual"
)

func TestPagesAreFreshAndTheirLinksLeadSomewhere(t *testing.T) {
	links := regexp.MustCompile(`href="/guide/([^"#]*)#?([^"]*)"`)
	for _, page := range docs.Pages() {
		want, err := render(page)
		if err != nil {
			t.Fatal(err)
		}
		if got, _ := manual.HTML(page.Name); got != string(want) {
			t.Errorf("docs/%s.md has changed: run go generate ./views/...", page.Name)
		}
		for _, link := range links.FindAllStringSubmatch(string(want), -1) {
			if target, err := manual.HTML(link[1]); err != nil || link[2] != "" && !strings.Contains(target, `id="`+link[2]+`"`) {
				t.Errorf("docs/%s.md links to nothing with %s", page.Name, link[0])
			}
		}
	}
}
