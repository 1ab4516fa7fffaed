// Package recipes holds the plugins of docs/game/recipes.md, one to a folder.
package recipes
