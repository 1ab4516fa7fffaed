package worldfile

import (
	"bytes"
	"encoding/base64"
	"maps"
	"slices"
	"strings"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/app/hytale"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/internal/wire/jsonfile"
	"github.com/worldmesh/worldmesh/world"
)

// maxOverlay bounds, in bytes, the settings that an instance is given.
const maxOverlay = 64 << 10

// Template is a world file that worlds are made from while a cluster runs. Goroutines may share it.
type Template struct {
	spec world.Spec
	// name is the file's, and text its content as standard JSON.
	name string
	text []byte
	// folder is the Map, or nil.
	folder *hytale.World
	// mentions are the places in the text that have the UUID of one of its entities.
	mentions []mention
}

// statedRef is a UUID that a file gives to an entity, directly or by naming it.
type statedRef struct {
	ref  ecs.Ref
	name string
}

// mention is a UUID in a template's text.
type mention struct {
	offset int
	// number is its entity's among those with a stated UUID, and name that entity's if it has one.
	number int
	name   string
	binary bool // it is written in base64
}

func newTemplate(source *jsonfile.File, f *File) (*Template, error) {
	whole, err := source.Reader().Value()
	if err != nil {
		return nil, err
	}
	t := &Template{spec: f.World.Spec(), name: source.Name, text: bytes.Clone(whole.JSON), folder: f.folder}
	return t, t.findMentions(f.stated)
}

// findMentions looks in every string, so whatever refers to an entity, in any component, still does in an instance.
func (t *Template) findMentions(stated []statedRef) error {
	numbers, seen := make(map[ecs.Ref]int, len(stated)), make([]bool, len(stated))
	for n, s := range stated {
		numbers[s.ref] = n
	}
	offset := 0
	for text := range bytes.SplitSeq(t.text, []byte(`"`)) {
		ref, binary := readUUID(text)
		if n, ok := numbers[ref]; ok {
			t.mentions, seen[n] = append(t.mentions, mention{offset, n, stated[n].name, binary}), true
		}
		offset += len(text) + 1
	}
	for n, s := range stated {
		if !seen[n] && s.name == "" {
			return jsonfile.Place{File: t.name}.Refuse("UUID", "a template must write %v with no escapes", s.ref)
		}
	}
	return nil
}

// readUUID returns zero for text that is no UUID.
func readUUID(text []byte) (ref ecs.Ref, binary bool) {
	switch len(text) {
	case 36:
		ref, _ = ecs.ParseRef(string(text))
	case base64.StdEncoding.EncodedLen(len(ref)):
		if raw, err := base64.StdEncoding.AppendDecode(nil, text); err == nil && len(raw) == len(ref) {
			return ecs.Ref(raw), true
		}
	}
	return ref, false
}

// Populate passes the first contents of a made world to emit. It reads again the files that the template names.
func (t *Template) Populate(made *world.World, emit func(wire.Parcel)) error {
	text := bytes.Clone(t.text)
	for _, m := range t.mentions {
		own := engine.DeriveRef(made, "stated", uint64(m.number))
		if m.name != "" {
			own = made.RefOf(m.name)
		}
		if m.binary {
			base64.StdEncoding.Encode(text[m.offset:], own[:])
		} else {
			copy(text[m.offset:], own.String())
		}
	}
	source, err := jsonfile.NewFile(t.name, text)
	if err != nil {
		return err
	}
	file, err := readContents(source, made, t.folder)
	if err != nil {
		return err
	}
	return file.Populate(emit)
}

// Spec returns the template's, with some settings laid over its own. They are a JSON object like a world file's, and
// replace only the keys that they give.
func (t *Template) Spec(settings []byte) (world.Spec, error) {
	spec := t.spec
	spec.Settings = maps.Clone(spec.Settings)
	switch {
	case len(settings) > maxOverlay:
		return spec, wire.Refuse(wire.TooLarge, "Settings: they have %d bytes, and the limit is %d",
			len(settings), maxOverlay)
	case len(settings) > 0:
		if err := overlay(spec.Settings, settings); err != nil {
			return spec, codec.AsError(err).Within(0, "Settings")
		}
	}
	return spec, nil
}

// overlay puts each member of an object among some others, in any letter case. Two objects under one key are merged.
func overlay(members map[string][]byte, object []byte) error {
	keys := slices.Sorted(maps.Keys(members))
	return codec.Members(object, func(key string, value []byte, _ int64) error {
		if i := slices.IndexFunc(keys, func(k string) bool { return strings.EqualFold(k, key) }); i >= 0 &&
			members[key] == nil {
			key = keys[i]
		}
		if open := []byte("{"); bytes.HasPrefix(value, open) && bytes.HasPrefix(members[key], open) {
			inner, err := membersOf(members[key])
			if err == nil {
				err = overlay(inner, value)
			}
			members[key] = objectOf(inner)
			return err
		}
		members[key] = value
		return nil
	})
}

// textKeys are those that a world file may have if it came over the network. The others name files.
var textKeys = []string{
	"Name", "Seed", "TickRate", "RegionChunks", "Reach", "Bounds", "Wrap", "SpawnPoint", "Terrain", "Plugins",
	"Settings", "Entities", "Spawns", "Blocks", "$schema",
}

// ParseText is [Parse] for a file that came over the network, and so may name no other. Its Template makes a lasting
// world of it, whose entities keep the UUIDs that it states.
func ParseText(name string, content []byte, game *world.Game) (*File, error) {
	source, err := jsonfile.NewFile(name, content)
	if err != nil {
		return nil, err
	}
	r := source.Reader()
	err = r.Document(fileKeys, func(key string) error {
		if slices.Contains(textKeys, key) || !slices.Contains(fileKeys, key) {
			return r.Skip()
		}
		return r.Place().Refuse("", "a world file that is sent to a cluster cannot have %q", key)
	})
	if err != nil {
		return nil, err
	}
	file, err := read(source, game, Overrides{})
	if err == nil {
		file.Template = &Template{spec: file.World.Spec(), name: name, text: content}
	}
	return file, err
}
