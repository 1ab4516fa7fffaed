package cli

import (
	"encoding/json"
	"fmt"
	"reflect"
	"runtime"
	"strings"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/base/build"
	"github.com/worldmesh/worldmesh/internal/export"
	"github.com/worldmesh/worldmesh/internal/mesh"
	"github.com/worldmesh/worldmesh/internal/node/archive"
	"github.com/worldmesh/worldmesh/internal/node/worldrecord"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/internal/wire/protocol"
)

type versionCommand struct {
	JSON bool `name:"json" help:"Print one JSON object."`
}

// formats has the version of each that this build writes. A field's name is its key in JSON, and its tag is its name in
// text. Scripts read both, so a new one goes last.
type formats struct {
	Export   int `text:"export"`
	Wire     int `text:"wire"`
	Record   int `text:"region record"`
	World    int `text:"world record"`
	Holder   int `text:"holder"`
	Protocol int `text:"protocol"`
	Watch    int `text:"watch"`
	Envelope int `text:"envelope"`
	Layout   int `text:"layout"`
	Archive  int `text:"archive"`
	Rewind   int `text:"rewind"`
	Import   int `text:"import"`
}

func (f formats) text() string {
	var each []string
	for field, value := range reflect.ValueOf(f).Fields() {
		each = append(each, fmt.Sprint(field.Tag.Get("text"), " ", value))
	}
	return strings.Join(each, ", ")
}

func (*versionCommand) Help() string { return "Example:\n\n\tworldmesh version --json" }

func (c *versionCommand) Run(a *app) error {
	v := struct {
		Version, Go string
		formats
		Plugins []string
	}{build.EngineVersion(), runtime.Version(), formats{
		Export: export.Version, Wire: mesh.Version, Record: wire.RecordVersion, World: worldrecord.Version,
		Holder: ecs.BinaryVersion, Protocol: protocol.Version, Watch: protocol.WatchVersion,
		Envelope: wire.EnvelopeVersion, Layout: wire.LayoutVersion, Archive: archive.Version,
		Rewind: wire.RewindVersion, Import: wire.ImportVersion,
	}, a.game.Plugins()}
	if c.JSON {
		return json.NewEncoder(a.stdout).Encode(v)
	}
	_, err := fmt.Fprintf(a.stdout, "worldmesh %s, built with %s for %s/%s\nformats: %s\nplugins: %s\n",
		v.Version, v.Go, runtime.GOOS, runtime.GOARCH, v.text(), strings.Join(v.Plugins, ", "))
	return err
}
