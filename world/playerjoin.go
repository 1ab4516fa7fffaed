package world

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/patch/door"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// Limits on a login.
const (
	MaxUsernameBytes = 64
	MaxRoles         = 32
)

// Join is a player who has been loaded, and is not yet in a world.
type Join struct {
	Player PlayerRef
	// Holder is their entity, to read and to change. It has a Transform.
	Holder *ecs.Holder
	// World is where they will appear, and may be changed to another of the Universe.
	World    *World
	Universe *Universe
	// First is set for one who was not in storage.
	First bool
}

var joinEvent = DefineEvent[Join]("Join")

// OnJoin returns a part that calls listen for each player who comes from storage or is new, but not for one who takes
// over from another connection: see [OnLogin]. An error refuses the login, and leaves the stored player as they were.
func OnJoin(listen func(*Join) error) Part {
	return part(func(r *registrar) {
		r.calls("the listener for", joinEvent.name, listen != nil)
		l := listener{place: r.place("the listener for", joinEvent.name), call: listen}
		r.game.listeners[joinEvent] = append(r.game.listeners[joinEvent], l)
	})
}

// Connection is a login that has reached its entity.
type Connection struct {
	// TookOver is set if the player was in the world already.
	TookOver bool
}

// Connected happens to a player's entity at every login, after the hooks that wait for a load.
var Connected = DefineEvent[Connection]("Connected")

// checkLogin refuses a login that is past a limit, or that this game cannot take. Its error is a [*wire.Refusal].
func (g *Game) checkLogin(player *PlayerRef) error {
	switch {
	case !g.components.Has(PlayerRefType):
		return wire.Refuse(wire.Invalid, "this game takes no players; add world.Players to its plugins")
	case player.UUID.IsZero():
		return wire.Refuse(wire.Invalid, "a player needs a UUID")
	case len(player.Roles) > MaxRoles:
		return wire.Refuse(wire.Invalid, "a player may have %d roles, got %d", MaxRoles, len(player.Roles))
	}
	for _, text := range append([]string{player.Username, player.Language}, player.Roles...) {
		if !validName(text) {
			return wire.Refuse(wire.Invalid, "a username, language or role is up to %d bytes of text, got %.80q",
				MaxUsernameBytes, text)
		}
	}
	return nil
}

func validName(text string) bool { return len(text) <= MaxUsernameBytes && plainText(text) }

func plainText(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, unicode.IsControl)
}

// addPlayer takes a player out of storage or makes a new one, fires the join event, and returns the parcel that loads
// them into their world. Start names the world for one who has none. After an error storage is unchanged.
func (u *Universe) addPlayer(
	storage door.PlayerStorage, player PlayerRef, start string, now time.Time,
) (wire.Parcel, error) {
	h, err := storage.Load(player.UUID)
	if err != nil {
		return wire.Parcel{}, fmt.Errorf("player %v cannot be loaded: %w", player.UUID, err)
	}
	if h != nil && h.Unreadable() != nil {
		return wire.Parcel{}, refuseUnreadable("player "+player.UUID.String(), h.Unreadable())
	}
	join := Join{Player: player, Holder: h, Universe: u, First: h == nil}
	if join.First {
		join.Holder = &ecs.Holder{Ref: player.UUID}
	}
	if err := cmp.Or(checkBan(join.Holder, now), join.prepare(start)); err != nil {
		return wire.Parcel{}, err
	}
	if err := (Login{Player: join.Player, World: join.World, Universe: u}).vet(join.Holder.Clone); err != nil {
		return wire.Parcel{}, err
	}
	for _, l := range join.World.game.listeners[joinEvent] {
		if err := join.fire(l); err != nil {
			return wire.Parcel{}, err
		}
	}
	join.Holder.Ref = player.UUID
	join.Holder.Hops++
	PlayerRefType.In(join.Holder).Put(join.Player)
	parcel := join.World.arrival(join.Holder, ecs.Load)
	// Timers stand still while their player is away, as they do between two worlds' clocks.
	body := wire.Reader{Rest: parcel.Body}
	readCrossing(&body)
	parcel.Body = append(crossing{reason: ecs.Load, way: fromAnotherWorld}.append(nil), body.Rest...)
	storage.Remove(player.UUID)
	return parcel, nil
}

// prepare finds the player's world, position and name.
func (j *Join) prepare(start string) error {
	h, u := j.Holder, j.Universe
	u.rehome(h)
	last, elsewhere := takeWhereabouts(h)
	if j.World = cmp.Or(u.labelled(last), u.World(start)); j.World == nil {
		worlds := u.list()
		if start != "" || len(worlds) == 0 {
			return wire.Refuse(wire.Invalid, "there is no world %.80q", start)
		}
		j.World = worlds[0]
	}
	if last != "" && last != j.World.label() { // Their position means nothing in this world.
		h.RemoveNamed(ecs.TransformType.Name())
		if at := elsewhere[j.World.spec.Name].LastPosition; at != nil {
			ecs.TransformType.In(h).Put(ecs.Transform{Position: at.Vec3, Rotation: at.Rotation})
		}
	}
	if !h.Has(ecs.TransformType) || checkHolder(h) != nil {
		ecs.TransformType.In(h).Put(ecs.Transform{Position: j.World.spec.SpawnPoint})
	}
	PlayerType.In(h).Ensure()
	var nameplate struct{ Text string }
	hasNameplate := readComponent(h, "Nameplate", &nameplate)
	if !validName(nameplate.Text) {
		nameplate.Text = ""
	}
	j.Player.Username = cmp.Or(j.Player.Username, nameplate.Text, "player-"+h.Ref.String()[:8])
	if hasNameplate {
		return nil
	}
	text := append(codec.AppendString([]byte(`{"Text":`), j.Player.Username), '}')
	value, err := j.World.game.components.DecodeComponent("Nameplate", text)
	if err == nil {
		h.PutValue(value)
	}
	return err
}

func (j *Join) fire(l listener) error {
	if err := l.decide(func() error { return l.call.(func(*Join) error)(j) }); err != nil {
		return err
	}
	if j.Holder == nil || j.World == nil || !j.Universe.admits(j.World) {
		return wire.Refuse(wire.Failed, "%s left the player with no Holder, or no World of the universe", l.place)
	}
	return nil
}

// admits reports whether a login may lead to a world. If a made one has just been deleted, it sends the login back.
func (u *Universe) admits(w *World) bool { return region.IsMade(w.ID()) || u.World(w.ID()) == w }

// lastWorld is on a stored player. It has the label of the world that they left, and their username there.
type lastWorld struct{ Name, Username string }

var lastWorldType = ecs.Define("world.LastWorld", codec.Derive(lastWorld{}))

// perWorldData is where an imported player last stood in each world, by its name.
type perWorldData map[string]struct {
	LastPosition *struct {
		ecs.Vec3
		ecs.Rotation
	}
}

// takeWhereabouts returns the world that a player left: here, or on the server that their file came from. What that
// file says of other worlds counts only until they have played here.
func takeWhereabouts(h *ecs.Holder) (world string, elsewhere perWorldData) {
	if last := lastWorldType.In(h).Get(); last != nil {
		defer lastWorldType.In(h).Remove()
		return last.Name, nil
	}
	var imported struct {
		PlayerData struct {
			World        string
			PerWorldData perWorldData
		}
	}
	readComponent(h, PlayerType.Name(), &imported)
	return imported.PlayerData.World, imported.PlayerData.PerWorldData
}

// readComponent reads what it can of fields that the game need not know, and reports whether the component is there.
func readComponent(h *ecs.Holder, name string, into any) bool {
	value, ok := h.AppendComponent(nil, name)
	_ = json.Unmarshal(value, into) // A field of another type is as good as none.
	return ok
}

// Connect gives a resident player's entity to a login, and returns it with its username filled in. Any other session
// that had it is told. Its error is a [*wire.Refusal].
func (ps *players) Connect(player PlayerRef) (Presence, uint64, error) {
	row, resident := ps.store.ByRef(player.UUID)
	if !resident || !PlayerType.Has(ps.store, row) && !PlayerRefType.Has(ps.store, row) {
		return Presence{}, 0, wire.Refuse(wire.Exists, "%v is an entity that is not a player", player.UUID)
	}
	if err := ps.validator.checkPlayable(row); err != nil {
		return Presence{}, 0, err
	}
	if err := ps.vetTakeover(row, player); err != nil {
		return Presence{}, 0, err
	}
	before := PlayerRefType.Ensure(ps.store, row)
	if player.Session < before.Session { // It was held up, and a later login has overtaken it.
		ps.out.notify(wire.Notice{Kind: wire.TakenOver, To: player.session(), Text: wire.TakenOverText})
		return Presence{player.UUID, before.Username, ps.world.spec.Name}, ps.store.NetworkID(row), nil
	}
	tookOver := before.session() != player.session()
	if tookOver {
		ps.out.notifyPlayer(row, wire.TakenOver, wire.TakenOverText)
		player.Username = cmp.Or(player.Username, before.Username)
		*before = player
	}
	presence, networkID := Presence{player.UUID, before.Username, ps.world.spec.Name}, ps.store.NetworkID(row)
	PlayerInputType.Put(ps.store, row, PlayerInput{})
	ps.begin()
	defer ps.out.sendBlockWrites()
	if ps.lifecycle.runAdded(row); ps.store.Alive(row) {
		ps.worker.allow(nil)
		Connected.Emit(ps.worker.entity(row), Connection{tookOver})
		ps.lifecycle.flush()
	}
	ps.editor.finishEdit(row)
	return presence, networkID, nil
}
