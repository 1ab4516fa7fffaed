package results

import (
	"bytes"
	"encoding/json"
	"io"
	"os"

	"github.com/worldmesh/worldmesh/internal/app/optional"
	"github.com/worldmesh/worldmesh/internal/base/build"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/wire/jsonfile"
	"github.com/worldmesh/worldmesh/world"
)

// OriginEnding is added to the name of a result that is not Parquet, to name the file that keeps its origin.
const OriginEnding = ".meta.json"

// Origin says what made a result.
type Origin struct {
	Build string
	World string
	// Digest tells one world file from another, with the files that it names.
	Digest  string
	Seed    int64
	Plugins []string
	// Settings has every setting of every plugin, defaults included.
	Settings json.RawMessage
	// Resumed describes the export that the run began from.
	Resumed string `json:",omitempty"`
	Ticks   int64
	Until   string `json:",omitempty"`
}

// OriginOf returns what a world and the digest of its file say of a result.
func OriginOf(w *world.World, digest string) Origin {
	return Origin{
		Build: build.Name(), World: w.Spec().Name, Digest: digest, Seed: w.Spec().Seed,
		Plugins: w.Game().Plugins(), Settings: engine.Settings(w),
	}
}

// EncodeOrigin returns an [Origin], or a struct that extends one, as it is kept.
func EncodeOrigin(origin any) []byte {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(origin) // It holds nothing that JSON cannot.
	return text.Bytes()
}

// WriteOrigin writes the origin of a result beside it. Parquet needs no such file, and a device or a pipe gets none.
func WriteOrigin(result string, origin []byte) error {
	info, err := os.Lstat(result)
	if FormatOf(result) == Parquet || err == nil && !info.Mode().IsRegular() && FormatOf(result) == Unnamed {
		return nil
	}
	return jsonfile.WriteFile(result+OriginEnding, func(to io.Writer) error {
		_, err := to.Write(origin)
		return err
	})
}

// ReadOrigin returns the origin of a result.
func ReadOrigin(result string) ([]byte, error) {
	if FormatOf(result) != Parquet {
		return os.ReadFile(result + OriginEnding)
	}
	if err := Check(result); err != nil {
		return nil, err
	}
	return optional.Parquet.ReadOrigin(result)
}
