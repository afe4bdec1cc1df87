// Package e2e tests the built program with a real browser and real MCP servers,
// clients and coding agents. Its tests need the build tag e2e, Chromium on the
// PATH, and the npm packages of .ci/peers installed in $INTERLOCK_PEERS:
//
//	go test -tags e2e ./internal/e2e
//
// With $INTERLOCK_SCREENSHOTS naming a folder, each page that a test reviews is
// saved there: light, dark and at phone width.
package e2e
