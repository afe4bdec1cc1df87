package areas_test

import (
	"testing"

	"interlock/internal/capability"
)

func TestAnAgentReadsAddsAndLowersBudgets(t *testing.T) {
	bare := visit(t, capability.AreaBudgets, capability.AreaShell)
	app, other := bare.inProject("app"), bare.inProject("other")
	bare.hears("budgets_set", `{"name":"models","limit":"2.50","unit":"dollars","period":"day"}`, `"left":"$2.50"`, `"resets":`, `"strict_on":[]`)
	app.hears("budgets_set", `{"name":"work","limit":"5"}`, "error: A budget counts calls, tokens or dollars.")
	app.hears("budgets_set", `{"name":"work","limit":"5","unit":"calls"}`, "5 calls in all in the project app")
	app.hears("budgets_set", `{"name":"work","limit":"6"}`, "error: ", "only lower")
	other.hears("budgets_set", `{"name":"work","limit":"1","unit":"calls"}`, "error: ", "outside this project", "!app")
	app.hears("budgets_set", `{"name":"work","limit":"0"}`, `"left":"0 calls"`)

	app.hears("shell_run", `{"command":"true"}`, "error: ", "“work”", "0 calls left")
	app.hears("budgets_list", `{}`, "models", "work")
	other.hears("budgets_list", `{}`, "models", "!work")
	bare.hears("budgets_list", `{}`, "models", "!work")
}
