package policy

// Outer is a project whose folder holds that of the project in which an action happens.
type Outer struct {
	Name, Folder string
	Rules        *Rules
}

// heldBy returns the steps once an outer project has had its say. Its Deny is
// final, and its Ask stands unless the inner project has an answer of its own.
// Without this, making a project of a subfolder would shed the rules around it.
func (s Stack) heldBy(outer Outer, action Action, steps []Step) []Step {
	type part struct {
		category Category
		text     string
	}
	action.Env.Project = outer.Folder // its rules' paths start there
	answers := map[part]Answer{}
	var parts []Step
	for _, step := range (Stack{Station: s.Station, Project: outer.Rules}).steps(action) {
		for _, answer := range step.Trace {
			at := part{step.Category, step.Text}
			if answer.Level != LevelProject || answer.Decision == Allow || !answer.Decision.Stricter(answers[at].Decision) {
				continue
			}
			answer.Reason += " That is the project " + outer.Name + ", whose folder holds this one."
			answers[at], parts = answer, append(parts, step)
		}
	}
	met := map[part]bool{}
	for i := range steps {
		at := part{steps[i].Category, steps[i].Text}
		if answer, ok := answers[at]; ok && (answer.Decision == Deny || steps[i].Level != LevelProject) {
			steps[i].weigh(answer)
		}
		met[at] = true
	}
	// A wrapper, such as env, is a step only where a rule names it.
	for _, step := range parts {
		if at := (part{step.Category, step.Text}); !met[at] {
			step.weigh(answers[at])
			met[at], steps = true, append(steps, step)
		}
	}
	return steps
}
