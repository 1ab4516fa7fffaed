// Package recipes holds the plugins of docs/recipes.md, one to a folder.
package recipes
