package cli

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

func counted(n int64, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}

// cell keeps text from breaking the table or steering the terminal.
func cell(text string) string {
	if strings.ContainsFunc(text, unicode.IsControl) {
		return strconv.Quote(text)
	}
	return text
}
