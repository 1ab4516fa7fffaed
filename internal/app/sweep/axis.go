package sweep

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/worldmesh/worldmesh/internal/base/tabular"
)

// axis is a setting, and the values that it takes. Each is written as --set would take it.
type axis struct {
	key    string
	values []string
	kind   tabular.Kind
}

func parseAxis(flag string) (a axis, err error) {
	key, list, ok := strings.Cut(flag, "=")
	if a.key = strings.TrimSpace(key); !ok || !strings.Contains(a.key, ".") {
		return a, errors.New("must have the form plugin.Key=a,b,c or plugin.Key=from:to:step")
	}
	for _, item := range splitList(list) {
		values := []string{item}
		if ends := decimalRange.FindStringSubmatch(item); ends != nil {
			if values, err = countOut(ends[1], ends[2], ends[3]); err != nil {
				return a, err
			}
		} else if steplessRange.MatchString(item) {
			return a, fmt.Errorf(`write a range as from:to:step, or text in quotes, as "%s"`, item)
		}
		if a.values = append(a.values, values...); len(a.values) > MaxRuns {
			return a, fmt.Errorf("that is too many values: the limit is %d runs", MaxRuns)
		}
	}
	a.kind = kindOf(a.values)
	seen := map[any]bool{}
	for _, value := range a.values {
		var meaning any = unquoted(value)
		if a.kind == tabular.Decimal {
			meaning, _ = strconv.ParseFloat(value, 64)
		}
		switch {
		case value == "":
			return a, errors.New(`a value is missing; write empty text as ""`)
		case seen[meaning]:
			return a, fmt.Errorf("the value %.80s is given twice", value)
		}
		seen[meaning] = true
	}
	return a, nil
}

// splitList splits text at the commas that are outside JSON's quotes and brackets.
func splitList(list string) (items []string) {
	start, depth, quoted := 0, 0, false
	for i := 0; i < len(list); i++ {
		switch c := list[i]; {
		case quoted && c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '[' || c == '{':
			depth++
		case c == ']' || c == '}':
			depth--
		case c == ',' && depth == 0:
			items, start = append(items, strings.TrimSpace(list[start:i])), i+1
		}
	}
	return append(items, strings.TrimSpace(list[start:]))
}

const decimal = `([+-]?(?:\d{1,30}\.?\d{0,30}|\.\d{1,30})(?:[eE][+-]?\d{1,2})?)`

var (
	decimalRange  = regexp.MustCompile(`^` + decimal + `\s*:\s*` + decimal + `\s*:\s*` + decimal + `$`)
	steplessRange = regexp.MustCompile(`^` + decimal + `\s*(?::|\.\.)\s*` + decimal + `$`)
)

// countOut counts in exact fractions, so that 0.1:0.3:0.1 ends on 0.3 and not just past it.
func countOut(fromText, toText, stepText string) (values []string, err error) {
	var at, to, step, steps big.Rat
	at.SetString(fromText)
	to.SetString(toText)
	if step.SetString(stepText); step.Sign() == 0 {
		return nil, errors.New("the step is 0")
	}
	switch steps.Quo(steps.Sub(&to, &at), &step); {
	case steps.Sign() < 0:
		return nil, fmt.Errorf("a step of %s never gets from %s to %s", stepText, fromText, toText)
	case steps.Cmp(big.NewRat(MaxRuns, 1)) >= 0:
		return nil, fmt.Errorf("that is too many values: the limit is %d runs", MaxRuns)
	}
	for range new(big.Int).Quo(steps.Num(), steps.Denom()).Int64() + 1 {
		digits, _ := at.FloatPrec()
		values = append(values, at.FloatString(digits))
		at.Add(&at, &step)
	}
	return values, nil
}

var booleans = []string{"false", "true"}

// kindOf returns the narrowest kind of column that holds all the values.
func kindOf(values []string) tabular.Kind {
	whole, numbers, truths := true, true, true
	for _, value := range values {
		_, notWhole := strconv.ParseInt(value, 10, 64)
		_, notNumber := strconv.ParseFloat(value, 64)
		numbers = numbers && notNumber == nil && json.Valid([]byte(value))
		whole, truths = whole && numbers && notWhole == nil, truths && slices.Contains(booleans, value)
	}
	switch {
	case whole:
		return tabular.Int
	case numbers:
		return tabular.Decimal
	case truths:
		return tabular.Bool
	}
	return tabular.Text
}

// unquoted returns the text of a JSON string, and any other value as it is.
func unquoted(value string) string {
	text := value
	if strings.HasPrefix(value, `"`) {
		_ = json.Unmarshal([]byte(value), &text)
	}
	return text
}
