package main

import (
	"bytes"
	"cmp"
	"crypto/md5"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const controlFile = `Package: interlock
Version: %s
Architecture: %s
Maintainer: The Interlock authors
Installed-Size: %d
Section: devel
Priority: optional
Suggests: xdg-utils, wl-clipboard | xclip | xsel
Description: decide, enforce and record what AI agents may do on a computer
 A local MCP endpoint, and hooks for Claude Code, Codex, Gemini CLI and Cursor,
 under one set of rules, with approvals and a journal in the browser.
 .
 Installing starts nothing. Run "interlock serve" as the user to be governed.
`

const launcher = `[Desktop Entry]
Type=Application
Name=Interlock tray
Comment=Show Interlock's state and waiting Asks in the notification area
Exec=interlock tray
Icon=interlock
Categories=Development;
`

// debian returns a package with no scripts: it starts nothing and touches no user's files.
func (r release) debian(t target, program file, documents []file) (file, error) {
	icon, err := os.ReadFile(filepath.Join(r.root, "static", "icon.svg"))
	if err != nil {
		return file{}, err
	}
	documents = slices.Clone(documents)
	documents[slices.IndexFunc(documents, func(f file) bool { return f.name == "LICENSE" })].name = "copyright"
	files := slices.Concat(below("usr/bin", program), below("usr/share/doc/interlock", documents...), below("usr/share",
		file{name: "applications/interlock.desktop", content: []byte(launcher)},
		file{name: "icons/hicolor/scalable/apps/interlock.svg", content: icon}))
	var sums []byte
	var size int
	for _, f := range files {
		sums, size = fmt.Appendf(sums, "%x  %s\n", md5.Sum(f.content), f.name), size+len(f.content)
	}
	version := strings.Replace(r.version, "-", "~", 1) // so that a release candidate sorts before its release
	control, controlErr := r.tarball(below(".",
		file{name: "control", content: fmt.Appendf(nil, controlFile, version, t.arch, size/1024+1)}, file{name: "md5sums", content: sums}))
	data, err := r.tarball(below(".", files...))

	archive := bytes.NewBufferString("!<arch>\n")
	for _, member := range []file{{name: "debian-binary", content: []byte("2.0\n")}, {name: "control.tar.gz", content: control}, {name: "data.tar.gz", content: data}} {
		fmt.Fprintf(archive, "%-16s%-12d%-6d%-6d%-8s%-10d`\n", member.name, r.time.Unix(), 0, 0, "100644", len(member.content))
		if archive.Write(member.content); len(member.content)%2 == 1 {
			archive.WriteByte('\n')
		}
	}
	return file{name: fmt.Sprintf("interlock_%s_%s.deb", r.version, t.arch), content: archive.Bytes()}, cmp.Or(controlErr, err)
}
