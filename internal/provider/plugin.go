package provider

import (
	"os"
	"path/filepath"
	"strings"
	"time"

	"interlock/internal/configfile"
)

// plugin adds the servers and skills of the plugin in root. The providers share one
// layout, and differ in the folder of the manifest.
func (r *reader) plugin(l *layer, root, id, project string) {
	if r.want == 0 {
		return
	}
	var manifest *configfile.Document
	for _, folder := range []string{"." + string(r.provider) + "-plugin", ".claude-plugin", ""} {
		if manifest == nil {
			manifest = r.document(filepath.Join(root, folder, "plugin.json"))
		}
	}
	at := r.at(ScopePlugin, project, rankPlugin)
	at.Plugin, at.Version = id, manifest.Get("version").Text()
	vars := map[string]string{"CLAUDE_PLUGIN_ROOT": root, "CURSOR_PLUGIN_ROOT": root, "PLUGIN_ROOT": root}

	files := []string{".mcp.json", "mcp.json"}
	if declared := manifest.Get("mcpServers"); declared.Raw().Kind() == '{' {
		l.servers = append(l.servers, r.servers(declared, at, vars)...)
	} else {
		files = append(files, declared.Texts()...)
	}
	for _, file := range inside(root, files) {
		if r.want&wantServers != 0 {
			l.servers = append(l.servers, r.servers(wrapped(r.document(file)), at, vars)...)
		}
	}
	seen := map[string]bool{}
	for _, dir := range inside(root, append(manifest.Get("skills").Texts(), "skills")) {
		skills := r.skills(at, flat, dir)
		if r.want&wantSkills != 0 { // a manifest may also name one skill's own folder
			skills = append(skills, r.oneSkill(at, dir, filepath.Join(dir, skillFile))...)
		}
		for _, skill := range skills {
			if !seen[skill.Source] {
				seen[skill.Source] = true
				l.skills = append(l.skills, skill)
			}
		}
	}
}

// inside returns the relative paths that stay in root, made absolute, once each.
func inside(root string, relative []string) []string {
	var paths []string
	for _, path := range relative {
		if path = strings.TrimPrefix(path, "${CLAUDE_PLUGIN_ROOT}/"); filepath.IsLocal(path) {
			paths = append(paths, filepath.Join(root, path))
		}
	}
	return sortedFolders(paths)
}

// cachedPlugins adds the plugins of a cache laid out as marketplace/name/version,
// each in the version that was installed last.
func (r *reader) cachedPlugins(l *layer, cache string) {
	if r.want == 0 {
		return
	}
	for _, market := range r.list(cache, "") {
		for _, plugin := range r.list(market, "") {
			if root := newest(r.list(plugin, "")); root != "" {
				r.plugin(l, root, filepath.Base(plugin)+"@"+filepath.Base(market), "")
			}
		}
	}
}

func newest(dirs []string) string {
	var found string
	var latest time.Time
	for _, dir := range dirs {
		if info, err := os.Stat(dir); err == nil && info.IsDir() && !info.ModTime().Before(latest) {
			found, latest = dir, info.ModTime()
		}
	}
	return found
}
