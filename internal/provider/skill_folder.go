package provider

import (
	"path/filepath"

	"interlock/internal/capability"
)

// WithSkills lists the providers that load skills from a folder of the user's.
func WithSkills() []capability.Provider { return append(Hooked(), capability.Copilot) }

// SkillPlace returns the user's folder for a provider's skills, and the name that a skill has in it. Only Claude Code
// has skills that are a single file.
func (m Machine) SkillPlace(p capability.Provider, skill string, singleFile bool) (folder, name string) {
	if singleFile {
		return filepath.Join(m.UserDir(p), "commands"), skill + ".md"
	}
	return filepath.Join(m.UserDir(p), "skills"), skill
}
