package areas

import (
	"context"

	"interlock/docs"
)

// guideTools belong to no area, and can reach nothing of the station.
func guideTools() []tool {
	type query struct {
		Query string `json:"query" help:"A few words"`
	}
	type page struct {
		Page string `json:"page" help:"A page from guide_search; README lists them all"`
	}
	return []tool{
		define("", "guide_search", "Search Interlock's manual.",
			func(_ context.Context, _ caller, in query) ([]docs.Hit, error) { return docs.Search(in.Query), nil }),
		define("", "guide_read", "Read a page of Interlock's manual.",
			func(_ context.Context, _ caller, in page) (string, error) {
				found, err := docs.Read(in.Page)
				return found.Markdown, err
			}),
	}
}
