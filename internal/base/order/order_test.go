package order

import (
	"slices"
	"strings"
	"testing"
)

func TestOrderMovesOnlyWhatItMust(t *testing.T) {
	order, err := Of([]Step{
		{Name: "a"}, {Name: "move", After: []string{"steer"}}, {Name: "z"}, {Name: "steer"},
		{Name: "look", Before: []string{"steer"}},
	})
	if want := []int{0, 4, 3, 1, 2}; err != nil || !slices.Equal(order, want) {
		t.Errorf("got %v, %v; want %v", order, err, want)
	}
}

func TestBadOrderIsReportedByName(t *testing.T) {
	for want, steps := range map[string][]Step{
		"cycle: b after c after d after b;": {
			{Name: "a", After: []string{"b"}}, {Name: "b", After: []string{"c"}, Before: []string{"d"}},
			{Name: "c", After: []string{"d"}}, {Name: "d"},
		},
		"cycle: a after a;":         {{Name: "a", After: []string{"a"}}},
		`(did you mean "motion"?)`:  {{Name: "motion"}, {Name: "b", Before: []string{"moton"}}},
		`two systems are named "a"`: {{Name: "a"}, {Name: "a"}},
		"no name":                   {{}},
	} {
		if _, err := Of(steps); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
