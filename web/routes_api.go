package web

import (
	"net/http"
	"slices"

	"github.com/labstack/echo/v4"

	"interlock/handlers/api"
	"interlock/internal/account"
	"interlock/internal/station"
)

// apiRoutes are the command line's.
func apiRoutes(s *station.Station) []route {
	return slices.Concat(linkRoutes(s), environmentOperations(s), []route{
		operation(s, api.SetAccess, account.ManageAgent),
		operation(s, api.SetAreas, account.ManageAgent),
		operation(s, api.ListCatalog, account.Read),
		operation(s, api.AddServers, account.ManageAgent),
		operation(s, api.RemoveServer, account.ManageAgent),
		operation(s, api.InspectServer, account.Review),
		operation(s, api.Approve, account.Review),
		operation(s, api.Revoke, account.Review),
		operation(s, api.Diagnose, account.Read),
		operation(s, api.Compare, account.Read),
		operation(s, api.Send, account.ManageAgent),
		operation(s, api.ListTransfers, account.Read),
		operation(s, api.CancelTransfer, account.ManageAgent),
		operation(s, api.ListMoves, account.Read),
		operation(s, api.PreviewServe, account.ManageAgent),
		operation(s, api.Serve, account.ManageAgent),
		operation(s, api.UndoServe, account.ManageAgent),
		operation(s, api.ExportPolicy, account.Read),
		operation(s, api.ApplyPolicy, account.Administer),
		operation(s, api.ListBudgets, account.Read),
		operation(s, api.ShowBudget, account.Read),
		operation(s, api.SetBudget, account.Administer),
		operation(s, api.RemoveBudget, account.Administer),
		operation(s, api.SettleBudget, account.Administer),
		operation(s, api.ListAsks, account.ManageAgent),
		operation(s, api.AnswerAsk, account.ManageAgent),
		operation(s, api.ListEvents, account.Read),
		operation(s, api.ListUsage, account.Read),
		operation(s, api.VerifyJournal, account.Read),
		operation(s, api.ShowRetention, account.Read),
		operation(s, api.SetRetention, account.Administer),
		operation(s, api.ListProjects, account.Read),
		operation(s, api.AddProject, account.ManageAgent),
		operation(s, api.ProjectURL, account.ManageAgent),
		operation(s, api.RenameProject, account.ManageAgent),
		operation(s, api.MoveProject, account.Administer),
		operation(s, api.RemoveProject, account.Administer),
		operation(s, api.SetProjectWant, account.ManageAgent),
		operation(s, api.ProjectWants, account.Read),
		operation(s, api.ApproveInstalled, account.Review),
		operation(s, api.ListSnapshots, account.Read),
		operation(s, api.PreviewSnapshot, account.Read),
		operation(s, api.TakeSnapshot, account.Administer),
		operation(s, api.RestoreSnapshot, account.Administer),
		operation(s, api.DeleteSnapshot, account.Administer),
		operation(s, api.RestoreBackup, account.Administer),
		operation(s, api.ShowBroker, account.Read),
		operation(s, api.SaveOperation, account.Administer),
		operation(s, api.RemoveOperation, account.Administer),
		operation(s, api.TryOperation, account.ManageAgent),
		operation(s, api.SetModelRoute, account.Administer),
		operation(s, api.RemoveModelRoute, account.Administer),
		operation(s, api.SetPrice, account.Administer),
		operation(s, api.RemovePrice, account.Administer),
		operation(s, api.ListTasks, account.ManageAgent),
		operation(s, api.CreateTask, account.ManageAgent),
		operation(s, api.ShowTask, account.ManageAgent),
		operation(s, api.SendMessage, account.ManageAgent),
		operation(s, api.AwaitMessage, account.ManageAgent),
		operation(s, api.StopTask, account.ManageAgent),
		operation(s, api.RenameTask, account.ManageAgent),
		operation(s, api.DeleteTask, account.ManageAgent),
		operation(s, api.HandOffTask, account.ManageAgent),
		operation(s, api.ListUsers, account.Administer),
		operation(s, api.AddUser, account.Administer),
		operation(s, api.SetRole, account.Administer),
		operation(s, api.RemoveUser, account.Administer),
		operation(s, api.NewToken, account.Read),
	})
}

func operation[In, Out any](s *station.Station, op api.Operation[In, Out], need account.Permission) route {
	return route{http.MethodPost, op.Path, need, func(c echo.Context) error {
		return op.Serve(c.Response(), c.Request(), s, account.ActorIn(c.Request().Context()))
	}}
}
