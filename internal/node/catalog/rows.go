package catalog

import (
	"encoding/binary"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/table"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// The first byte of a key says what its row is. A world is its escaped name and a slash, numbers are 8 bytes,
// big-endian, and a region is its world and its ID. So all that a world has can be found from a few prefixes.
const (
	rowAwake     = "a" // region: the epoch of one that needs an owner
	rowBuilt     = "b" // there is an entry for every region
	rowPage      = "h" // region, its first term: some of the region's terms in the stored index
	rowIndex     = "i" // term, region: nothing
	rowCustodian = "k" // custodian, slash, region: nothing
	rowBequest   = "p" // region: the terms that it had when a node that was stopping released it
	rowEntry     = "r" // world, group, ID: the region's entry
	rowTimer     = "t" // world, tick, ID: the epoch of a sleeper that must wake then
	rowVersion   = "v" // world and perhaps a group: something new whenever its sleepers change
)

// ErrDamaged reports a row that this package cannot have written.
var ErrDamaged = errors.New("the catalog of regions is damaged")

// Term is a UUID or a network id, as the stored index has it. Two UUIDs may share one.
type Term uint64

// TermOf returns the term for an entity's UUID or, if that is zero, for its network id.
func TermOf(id wire.Identity) Term {
	if id.Ref.IsZero() {
		return Term(id.NetworkID)
	}
	return Term(xxh3.Hash(id.Ref[:]) | 1<<63)
}

func number[N ~uint64 | ~int64](n N) string {
	return string(binary.BigEndian.AppendUint64(nil, uint64(n)))
}

// lastNumber reads the one that some text ends with, or 0 if it is too short.
func lastNumber(text string) uint64 {
	if len(text) < 8 {
		return 0
	}
	return binary.BigEndian.Uint64([]byte(text[len(text)-8:]))
}

func worldName(world string) string     { return url.QueryEscape(world) + "/" }
func regionName(key region.Key) string  { return worldName(key.World) + number(key.ID) }
func indexKey(t Term, in string) string { return rowIndex + number(t) + in }

// groupName returns one of 256 parts of a world. A change to a sleeper has only its group added up again.
func groupName(key region.Key) string {
	return worldName(key.World) + string([]byte{byte(xxh3.HashString(number(key.ID)))})
}

func entryKey(key region.Key) string { return rowEntry + groupName(key) + number(key.ID) }

// readRegion reads text that begins with a world and ends with an ID.
func readRegion(text string) (region.Key, error) {
	escaped, rest, _ := strings.Cut(text, "/")
	world, err := url.QueryUnescape(escaped)
	if err != nil || len(rest) < 8 {
		return region.Key{}, fmt.Errorf("%w: %.80q does not name a region", ErrDamaged, text)
	}
	return region.Key{World: world, ID: region.ID(lastNumber(rest))}, nil
}

// storageCustody is the custodian of a region that the stored index covers.
const storageCustody = ""

// nodeCustody names a node within one generation. After storage has gone back, what the node lists is no longer right.
func nodeCustody(node string, generation uint64) string {
	return url.QueryEscape(node) + "@" + strconv.FormatUint(generation, 10)
}

// noCustody differs between worlds, so that the register shows each world that has such a region.
func noCustody(world string) string { return "?" + url.QueryEscape(world) }

// Entry is what the catalog has of one region.
type Entry struct {
	Region region.Key
	// Epoch is that of the last owner to have been its custodian.
	Epoch  uint64
	Asleep bool
	// These are zero unless it is asleep. WakeAt is as in its last commit.
	WakeAt   int64
	Entities int
	Figures  []byte

	custodian string
	// writes counts those of the entry, so that no two versions of it are alike. It is 0 if there is no entry.
	writes uint64
}

// Exists reports whether the region has an entry.
func (e *Entry) Exists() bool { return e.writes > 0 }

func (e *Entry) row() table.Row {
	if !e.Exists() {
		return table.Row{Key: entryKey(e.Region)}
	}
	var w wire.Writer
	w.Uint(e.writes)
	w.Uint(e.Epoch)
	w.Text(e.custodian)
	w.Bool(e.Asleep)
	w.Int(e.WakeAt)
	w.Uint(uint64(e.Entities))
	w.Bytes(e.Figures)
	return table.Row{Key: entryKey(e.Region), Value: string(w)}
}

// readEntry reads no value as no entry.
func readEntry(key region.Key, value string) (Entry, error) {
	if value == "" {
		return Entry{Region: key}, nil
	}
	r := wire.Reader{Rest: []byte(value)}
	e := Entry{
		Region: key, writes: r.Uint(), Epoch: r.Uint(), custodian: r.Text(), Asleep: r.Bool(), WakeAt: r.Int(),
		Entities: int(r.Uint()), Figures: r.Bytes(),
	}
	if r.Err != nil || e.row().Value != value {
		return e, fmt.Errorf("%w: the entry of region %s cannot be read", ErrDamaged, key)
	}
	return e, nil
}

func readEntryRow(row table.Row) (Entry, error) {
	key, err := readRegion(row.Key[len(rowEntry):])
	if err != nil {
		return Entry{}, err
	}
	return readEntry(key, row.Value)
}

// rows returns the entry's own, and those that follow from it.
func (e *Entry) rows() []table.Row {
	if !e.Exists() {
		return nil
	}
	rows, name := []table.Row{e.row()}, regionName(e.Region)
	if !e.Asleep {
		rows = append(rows, table.Row{Key: rowAwake + name, Value: number(e.Epoch)})
	} else if e.WakeAt != 0 {
		key := rowTimer + worldName(e.Region.World) + number(e.WakeAt) + number(e.Region.ID)
		rows = append(rows, table.Row{Key: key, Value: number(e.Epoch)})
	}
	if e.custodian != storageCustody {
		rows = append(rows, table.Row{Key: rowCustodian + e.custodian + "/" + name})
	}
	return rows
}
