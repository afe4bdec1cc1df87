package provider

import (
	"slices"

	"interlock/internal/configfile"
)

// Changes is what connecting or disconnecting would do.
type Changes struct {
	Plans []configfile.Plan // none of them empty
	Notes []string          // what the person should know
}

// editor gathers edits to several files, any of which may be named twice. It keeps the first error.
type editor struct {
	files []*configfile.Edit
	notes []string
	err   error
}

func (e *editor) edit(path string, change func(*configfile.Edit) error) {
	if e.err != nil {
		return
	}
	i := slices.IndexFunc(e.files, func(file *configfile.Edit) bool { return file.Document().Path == path })
	if i < 0 {
		var file *configfile.Edit
		if file, e.err = configfile.Open(path); e.err != nil {
			return
		}
		i, e.files = len(e.files), append(e.files, file)
	}
	e.err = change(e.files[i])
}

func (e *editor) changes() (Changes, error) {
	changes := Changes{Notes: e.notes}
	for _, file := range e.files {
		if plan := file.Plan(); !plan.Empty() {
			changes.Plans = append(changes.Plans, plan)
		}
	}
	return changes, e.err
}
