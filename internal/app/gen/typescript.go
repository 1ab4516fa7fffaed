package gen

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/worldmesh/worldmesh/world"
)

// TypeScript returns a module of types alone, since the browser SDK reads and writes any value.
func TypeScript(game *world.Game) string {
	var out, index strings.Builder
	fmt.Fprintf(&out, "// %s\n", notice)
	taken := reserve("Game Components Private Inputs Outputs Array Record")
	for _, g := range groupsOf(game) {
		members := make([]string, len(g.members))
		for i, m := range g.members {
			name := taken.take(m.key + g.suffix)
			fmt.Fprintf(&out, "\nexport type %s = %s;\n", name, g.typeScript(m.shape, ""))
			members[i] = property(m.key, g.suffix == "", name) // An entity may lack any component.
		}
		fmt.Fprintf(&out, "\n/** %s */\nexport type %s = %s;\n", g.about, g.name, object(members, ""))
		fmt.Fprintf(&index, "  %s: %[1]s;\n", g.name)
	}
	fmt.Fprintf(&out, "\n/** For Player<Game>. */\nexport type Game = {\n%s};\n", &index)
	return out.String()
}

func (g group) typeScript(s *shape, indent string) string {
	var choices []string
	switch s.kind {
	case anything:
		return "unknown"
	case boolean:
		choices = []string{"boolean"}
	case integer, float:
		if choices = []string{"number"}; s.kind == integer && !s.fits(54) {
			choices = append(choices, "bigint")
		}
	case text, uuid:
		for _, word := range s.words {
			choices = append(choices, quote(word))
		}
		if choices == nil {
			choices = []string{"string"}
		}
	case list:
		choices = []string{"Array<" + g.typeScript(s.element, indent) + ">"}
	case dictionary:
		choices = []string{"Record<string, " + g.typeScript(s.element, indent) + ">"}
	case record:
		members := make([]string, len(s.fields))
		for i, f := range s.fields {
			members[i] = property(f.key, s.sparse || g.sent && !f.required, g.typeScript(f.shape, indent+"  "))
			if g.sent && f.initial != "" && f.kind != record {
				initial := strings.ReplaceAll(f.initial, "*/", `*\/`)
				members[i] = fmt.Sprintf("/** @default %s */\n%s  %s", initial, indent, members[i])
			}
		}
		choices = []string{object(members, indent)}
	case variants:
		for _, f := range s.fields {
			choices = append(choices, g.typeScript(f.shape, indent))
		}
	}
	if s.nullable {
		choices = append(choices, "null")
	}
	return strings.Join(choices, " | ")
}

var plainKey = regexp.MustCompile(`^[A-Za-z_$][\w$]*$`)

func property(key string, optional bool, of string) string {
	if !plainKey.MatchString(key) {
		key = quote(key)
	}
	if optional {
		key += "?"
	}
	return key + ": " + of + ";"
}

func object(members []string, indent string) string {
	if len(members) == 0 {
		return "Record<never, never>"
	}
	return "{\n" + indent + "  " + strings.Join(members, "\n"+indent+"  ") + "\n" + indent + "}"
}
