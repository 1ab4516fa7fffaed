// Package browser holds the player SDK for browsers: ES modules, typed with JSDoc, that need no build step.
// docs/game/clients.md describes it.
package browser

import "embed"

// Modules holds the SDK's files, for a server that hands them to its pages. The one to import is index.js.
//
//go:embed *.js
var Modules embed.FS
