// Package api is the HTTP interface of a running cluster, and a client of it.
//
// Every route is a row of the table in routes.go, and an operation in openapi.json. A row says who may call it, and
// gives either a plain [http.Handler] or an action, which is handed a node, a body and a deadline, and whose error
// becomes a problem document. The guards in guard.go stand before both kinds.
package api
