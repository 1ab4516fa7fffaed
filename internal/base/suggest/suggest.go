// Package suggest finds the name that somebody probably meant.
package suggest

import (
	"fmt"
	"strings"
)

// maxBytes is the longest name that is compared.
const maxBytes = 256

// Hint returns words to append to an error about an unknown name, or none if no known one is near.
func Hint(name string, known []string) string {
	if near, ok := Nearest(name, known); ok {
		return fmt.Sprintf("%s%q?)", hintStart, near)
	}
	return ""
}

const hintStart = " (did you mean "

// HasHint reports whether a message has a [Hint] in it.
func HasHint(message string) bool { return strings.Contains(message, hintStart) }

// Nearest returns the known name that name is most likely a slip for: one that differs in letter case, or by one
// edit (two, in names of eight letters or more). The result does not depend on the order of known.
func Nearest(name string, known []string) (string, bool) {
	if len(name) > maxBytes {
		return "", false
	}
	typed := []rune(strings.ToLower(name))
	best, least := "", -1
	for _, candidate := range known {
		meant := []rune(strings.ToLower(candidate))
		allowed := allowedEdits(max(len(typed), len(meant)))
		if len(typed) > len(meant)+allowed || len(meant) > len(typed)+allowed {
			continue
		}
		n := edits(typed, meant)
		if n <= allowed && (least < 0 || n < least || n == least && candidate < best) {
			best, least = candidate, n
		}
	}
	return best, least >= 0
}

func allowedEdits(length int) int {
	switch {
	case length < 3:
		return 0
	case length < 8:
		return 1
	default:
		return 2
	}
}

// edits counts the insertions, deletions, substitutions and swaps of neighbours that turn a into b.
func edits(a, b []rune) int {
	older, previous, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		older, previous, row = previous, row, older
		row[0] = i + 1
		for j := range b {
			substitution := previous[j]
			if a[i] != b[j] {
				substitution++
			}
			row[j+1] = min(substitution, previous[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
	}
	return row[len(b)]
}
