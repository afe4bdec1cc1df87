package service

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// system is how one service manager is told about the service.
type system struct {
	name             string
	file, definition string
	trayFile         string   // the entry that starts the tray with the desktop, where there is one
	probe            []string // succeeds where the manager serves this user
	start            [][]string
	stop, forget     []string
	log              string // a sentence on where to look after a failure
}

func (m Manager) system() system {
	switch m.Machine.OS {
	case "darwin":
		return m.launchd()
	case "windows":
		return m.taskScheduler()
	}
	return m.systemd()
}

func (m Manager) command() []string {
	return []string{m.StableProgram(), "service", "run", "--data", m.Data}
}

// mark tells this data folder's definition from any other, however the path is escaped there.
func (m Manager) mark() string {
	sum := sha256.Sum256([]byte(m.Data))
	return fmt.Sprintf("Written by Interlock for data folder %x", sum[:8])
}

func (m Manager) configHome() string {
	return cmp.Or(m.Machine.Getenv("XDG_CONFIG_HOME"), filepath.Join(m.Machine.Home, ".config"))
}

// Definitions returns the files and folders that say what the user's session starts as Interlock.
func (m Manager) Definitions() []string {
	system := m.system()
	if system.trayFile == "" {
		return []string{system.file}
	}
	return []string{system.file, system.file + ".d", system.trayFile}
}

// trayEntry is a desktop entry, whose Exec is unescaped twice: as a value, and then as quoted words.
func (m Manager) trayEntry() string {
	escape := strings.NewReplacer(`\`, `\\\\`, `"`, `\\"`, "`", "\\\\`", "$", `\\$`, "%", "%%")
	return "# " + m.mark() + `
[Desktop Entry]
Type=Application
Name=Interlock
Comment=Interlock's state and waiting Asks in the notification area
Exec="` + escape.Replace(m.StableProgram()) + `" tray --data "` + escape.Replace(m.Data) + `"
`
}

func (m Manager) systemd() system {
	const unit = "interlock.service"
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "%", "%%", "$", "$$")
	command := m.command()
	if strings.ContainsAny(command[0], `"'\$`) { // which systemd takes in an argument, but not in a program's path
		command = append([]string{"/bin/sh", "-c", `exec "$0" "$@"`}, command...)
	}
	for i, word := range command {
		command[i] = `"` + escape.Replace(word) + `"`
	}
	systemctl := func(args ...string) []string { return append([]string{"systemctl", "--user"}, args...) }
	return system{
		name: "systemd",
		file: filepath.Join(m.configHome(), "systemd", "user", unit),
		definition: "# " + m.mark() + `
[Unit]
Description=Interlock

[Service]
ExecStart=` + strings.Join(command, " ") + `
SyslogIdentifier=interlock
Restart=on-failure
RestartSec=5
KillMode=mixed

[Install]
WantedBy=default.target
`,
		trayFile: filepath.Join(m.configHome(), "autostart", "interlock.desktop"),
		probe:    systemctl("show", "--property=Version"),
		start:    [][]string{systemctl("daemon-reload"), systemctl("enable", "--now", unit)},
		stop:     systemctl("stop", unit),
		forget:   systemctl("disable", unit),
		log:      "See `journalctl --user -u interlock`.",
	}
}

func (m Manager) launchd() system {
	const label = "local.interlock"
	domain := "gui/" + strconv.Itoa(os.Getuid())
	file := filepath.Join(m.Machine.Home, "Library", "LaunchAgents", label+".plist")
	var arguments strings.Builder
	for _, word := range m.command() {
		arguments.WriteString("\n\t\t<string>" + xmlText(word) + "</string>")
	}
	bootOut := []string{"launchctl", "bootout", domain + "/" + label}
	return system{
		name: "launchd", file: file,
		definition: `<?xml version="1.0" encoding="UTF-8"?>
<!-- ` + m.mark() + ` -->
<plist version="1.0">
<dict>
	<key>Label</key><string>` + label + `</string>
	<key>ProgramArguments</key>
	<array>` + arguments.String() + `
	</array>
	<key>RunAtLoad</key><true/>
	<key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
	<key>ProcessType</key><string>Interactive</string>
	<key>StandardErrorPath</key><string>` + xmlText(m.file(logFile)) + `</string>
</dict>
</plist>
`,
		probe: []string{"launchctl", "print", domain},
		start: [][]string{{"launchctl", "enable", domain + "/" + label}, {"launchctl", "bootstrap", domain, file}},
		stop:  bootOut, forget: bootOut,
		log: "See " + m.file(logFile) + ".",
	}
}

// taskScheduler runs the program under a console host without a window.
func (m Manager) taskScheduler() system {
	env := m.Machine.Getenv
	task, user := "Interlock for "+env("USERNAME"), xmlText(env("USERDOMAIN")+`\`+env("USERNAME"))
	file := filepath.Join(cmp.Or(env("LOCALAPPDATA"), m.Machine.Home), "interlock-task.xml")
	arguments := []string{"--headless"}
	for _, word := range m.command() { // a path holds no quote here, but may end in a backslash
		arguments = append(arguments, `"`+word+word[len(strings.TrimRight(word, `\`)):]+`"`)
	}
	schtasks := func(verb string, args ...string) []string {
		return append([]string{"schtasks", verb, "/TN", task}, args...)
	}
	return system{
		name: "Task Scheduler", file: file,
		definition: `<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
	<RegistrationInfo><Description>` + m.mark() + `</Description></RegistrationInfo>
	<Triggers><LogonTrigger><UserId>` + user + `</UserId></LogonTrigger></Triggers>
	<Principals>
		<Principal id="user"><UserId>` + user + `</UserId><LogonType>InteractiveToken</LogonType><RunLevel>LeastPrivilege</RunLevel></Principal>
	</Principals>
	<Settings>
		<DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
		<StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
		<ExecutionTimeLimit>PT0S</ExecutionTimeLimit>
		<Priority>5</Priority>
	</Settings>
	<Actions Context="user">
		<Exec><Command>%SystemRoot%\System32\conhost.exe</Command><Arguments>` + xmlText(strings.Join(arguments, " ")) + `</Arguments></Exec>
	</Actions>
</Task>
`,
		probe:  []string{"schtasks", "/?"},
		start:  [][]string{schtasks("/Create", "/XML", file, "/F"), schtasks("/Run")},
		stop:   schtasks("/End"),
		forget: schtasks("/Delete", "/F"),
		log:    "See the task “" + task + "” in Task Scheduler.",
	}
}

// xmlText escapes to ASCII, which reads the same in whatever encoding a reader assumes.
func xmlText(text string) string {
	var escaped strings.Builder
	for _, r := range text {
		if r > '~' || strings.ContainsRune(`<>&"'`, r) {
			escaped.WriteString("&#" + strconv.Itoa(int(r)) + ";")
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}
