package cluster

import (
	"encoding/binary"
	"strings"
	"testing"

	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/rigs/testrig"
	"github.com/worldmesh/worldmesh/internal/wire"
)

func openDirectory(t *testing.T, url string) *Directory {
	d := OpenDirectory(connectNATS(t, url), oddCluster, nil)
	t.Cleanup(d.Close)
	return d
}

func numbered(n int) (id wire.Identity) {
	id.NetworkID = uint64(n)
	binary.BigEndian.PutUint64(id.Ref[:], id.NetworkID)
	return id
}

// awaitEntry waits until a directory has an entity in a region by both its names, or by neither for the zero region.
func awaitEntry(t *testing.T, d *Directory, id wire.Identity, want region.Key) {
	t.Helper()
	testrig.Until(t, "the directory to say "+want.String(), func() bool {
		key, placed := d.Region(t.Context(), id.Ref)
		ref, named := d.Ref(t.Context(), id.NetworkID)
		return key == want && placed == (want != region.Key{}) && named == placed && (!named || ref == id.Ref)
	})
}

func TestDirectoryFollowsAnEntityWithFewWrites(t *testing.T) {
	t.Parallel()
	url := testrig.StartNATS(t).URL
	writer, reader, id := openDirectory(t, url), openDirectory(t, url), numbered(1)
	const moves = 10_000
	for x := range moves + 1 {
		writer.Note(id, cellKey(x, 0))
	}
	awaitEntry(t, reader, id, cellKey(moves, 0))
	info := streamInfo(t, writer.bucket)
	if info.State.LastSeq > moves/10 || info.Config.MaxAge == 0 || !strings.Contains(info.Config.Name, "directory") {
		t.Errorf("%d writes to %+v", info.State.LastSeq, info.Config)
	}
	writer.Forget(id)
	awaitEntry(t, reader, id, region.Key{})
}

func TestDirectoryQueuesABoundedNumberOfNotesThroughAWipe(t *testing.T) {
	t.Parallel()
	server := testrig.StartNATS(t)
	writer, reader := openDirectory(t, server.URL), openDirectory(t, server.URL)
	writer.Note(numbered(1), cellKey(1, 1))
	awaitEntry(t, reader, numbered(1), cellKey(1, 1))
	server.Wipe()
	for n := range 2 * directoryQueue {
		writer.Note(numbered(n+2), cellKey(2, 2))
	}
	writer.mu.Lock()
	if len(writer.pending) != directoryQueue {
		t.Errorf("%d notes wait", len(writer.pending))
	}
	writer.mu.Unlock()
	awaitEntry(t, reader, numbered(1), region.Key{})
	server.Start()
	for _, n := range []int{2, 1000, directoryQueue} {
		awaitEntry(t, reader, numbered(n), cellKey(2, 2))
	}
}
