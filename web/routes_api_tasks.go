package web

import (
	"interlock/handlers/api"
	"interlock/internal/account"
	"interlock/internal/station"
)

// taskAPIRoutes are those of the task command.
func taskAPIRoutes(s *station.Station) []route {
	return []route{
		operation(s, api.ListTasks, account.ManageAgent),
		operation(s, api.CreateTask, account.ManageAgent),
		operation(s, api.ShowTask, account.ManageAgent),
		operation(s, api.SendMessage, account.ManageAgent),
		operation(s, api.AwaitMessage, account.ManageAgent),
		operation(s, api.StopTask, account.ManageAgent),
		operation(s, api.RenameTask, account.ManageAgent),
		operation(s, api.DeleteTask, account.ManageAgent),
		operation(s, api.HandOffTask, account.ManageAgent),
	}
}
