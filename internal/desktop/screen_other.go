//go:build !linux

package desktop

import (
	"context"
	"os/exec"
	"runtime"
	"time"

	"interlock/internal/proc"
)

// The scripts are constant, and take the texts as arguments or variables.
const (
	appleScript = `on run texts
display notification (item 2 of texts) with title "Interlock" subtitle (item 1 of texts)
end run`
	// Windows shows a toast only for a registered app, so this one is PowerShell's.
	toastScript = `$toasts = [Windows.UI.Notifications.ToastNotificationManager, Windows.UI.Notifications, ContentType = WindowsRuntime];` +
		`$xml = $toasts::GetTemplateContent('ToastText02'); $texts = @($xml.GetElementsByTagName('text'));` +
		`$texts[0].InnerText = $env:NOTICE_TITLE; $texts[1].InnerText = $env:NOTICE_BODY;` +
		`$xml.DocumentElement.SetAttribute('activationType', 'protocol'); $xml.DocumentElement.SetAttribute('launch', $env:NOTICE_LINK);` +
		`$toasts::CreateToastNotifier('{1AC14E77-02E7-4E5D-B744-2EB1AE5198B7}\WindowsPowerShell\v1.0\powershell.exe').Show([Windows.UI.Notifications.ToastNotification]::new($xml))`
	scriptWait = 10 * time.Second
)

// NewScreen returns the user's desktop.
func NewScreen() Screen { return scripted{} }

type scripted struct{}

func (scripted) Show(ctx context.Context, notice Notice) error {
	ctx, cancel := context.WithTimeout(ctx, scriptWait)
	defer cancel()
	command := []string{"osascript", "-e", appleScript, "--", notice.Title, notice.Body}
	if runtime.GOOS == "windows" {
		command = []string{"powershell", "-NoProfile", "-NonInteractive", "-Command", toastScript}
	}
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Env = append(proc.DesktopEnv(), "NOTICE_TITLE="+notice.Title, "NOTICE_BODY="+notice.Body, "NOTICE_LINK="+notice.Link)
	return cmd.Run()
}

// Withdraw leaves the notice to expire: a script cannot take one back.
func (scripted) Withdraw(context.Context) {}
