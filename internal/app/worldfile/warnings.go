package worldfile

import (
	"fmt"
	"strings"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/base/suggest"
	"github.com/worldmesh/worldmesh/internal/wire/jsonfile"
)

// maxWarnings is the most warnings about one file or folder.
const maxWarnings = 100

const emptyName = "Empty"

// warnings keeps the first warning with each cause, so a name that is misspelt a million times is reported once.
type warnings struct {
	texts  []string
	causes map[string]bool
}

func (w *warnings) add(v jsonfile.Value, warning *codec.Error) {
	if w.causes[warning.Cause] || len(w.texts) >= maxWarnings {
		return
	}
	if w.causes == nil {
		w.causes = map[string]bool{}
	}
	w.causes[warning.Cause] = true
	w.texts = append(w.texts, v.Refuse(warning).Error())
}

func (w *warnings) addIgnoredKey(v jsonfile.Value, key string, known []string) {
	cause := fmt.Sprintf("unknown key %.80q is ignored%s", key, suggest.Hint(key, known))
	w.add(v, &codec.Error{Cause: cause})
}

// checkNames warns of a block or a fluid that was probably meant to be none. Names are exact, so it is placed.
func (w *warnings) checkNames(v jsonfile.Value, cell ecs.Cell) {
	for _, name := range [...]string{cell.Name, cell.Fluid.Name} {
		if name != emptyName && strings.EqualFold(strings.Trim(name, " ."), emptyName) {
			cause := fmt.Sprintf("%q is placed like any other name (did you mean %q?)", name, emptyName)
			w.add(v, &codec.Error{Cause: cause})
		}
	}
}

func (w *warnings) addAll(v jsonfile.Value, warnings []*codec.Error) {
	for _, warning := range warnings {
		w.add(v, warning)
	}
}
