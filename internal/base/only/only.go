// Package only keeps a function of a public package for the engine's own use.
package only

// Engine is the first parameter of a function that is exported only so that the engine's other packages can call it. A
// game cannot name the type, so the function is no part of the public API, and api/ does not record it. The field keeps
// any other type from converting to this one.
type Engine struct{ _ struct{} }
