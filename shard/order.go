package shard

import (
	"errors"

	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// OrderKey names an order. Orders with one key take effect once between them.
type OrderKey [16]byte

// Home returns the region that takes orders with this key.
func (k OrderKey) Home() region.Key { return HomeOf(k) }

// HomeOf returns the cluster's home for an order key or a UUID.
func HomeOf(name [16]byte) region.Key { return region.Key{ID: region.HomeOf(name[:])} }

// Task is what an order does. The numbers are stored, so new tasks go at the end.
type Task uint8

const (
	// TaskEdit applies Edit at Site, or wherever its entity is if Site is zero.
	TaskEdit Task = iota + 1
	// TaskClaim applies a Spawn at Site, or injects a Parcel there, if the home of Edit.Ref finds no such entity.
	TaskClaim
	// TaskInject puts Parcel into the world named by Site.
	TaskInject
	// TaskRemember does nothing, and replies with Edit.Body as the first order with its key gave it.
	TaskRemember
	// TaskRefuse fails as [wire.Absent] with Edit.Body, unless an earlier order with its key ended otherwise.
	TaskRefuse
	// TaskStorePlayer and TaskReplacePlayer keep the entity document in Edit as an offline player.
	TaskStorePlayer
	TaskReplacePlayer
	// TaskLogin, TaskLogout and TaskAct are those of [Login], [Logout] and [Act].
	TaskLogin
	TaskLogout
	TaskAct
)

// Order is a caller's write. Its key's home commits it, sends it on like any parcel, and keeps the outcome.
type Order struct {
	Key OrderKey
	// Print is a digest of the request. The same key with another print is refused.
	Print uint64
	// Named is set when the caller chose the key, and so may repeat the order much later.
	Named  bool
	Task   Task
	Edit   wire.Edit
	Site   region.Key
	Parcel wire.Parcel
	Trace  string
}

// Encode returns the order's binary form.
func (o *Order) Encode() []byte {
	w := append(wire.Writer{}, o.Key[:]...)
	w.Fixed(o.Print)
	w.Bool(o.Named)
	w.Byte(byte(o.Task))
	w.Edit(&o.Edit)
	w.Key(o.Site)
	w.Parcel(&o.Parcel)
	w.Text(o.Trace)
	return w
}

// DecodeOrder reverses [Order.Encode]. The order keeps parts of data.
func DecodeOrder(data []byte) (Order, error) {
	r := wire.Reader{Rest: data}
	o := Order{
		Key: OrderKey(r.Ref()), Print: r.Fixed(), Named: r.Bool(), Task: Task(r.Byte()), Edit: r.Edit(),
		Site: r.Key(), Parcel: r.Parcel(), Trace: r.Text(),
	}
	return o, r.Err
}

// parcel addresses an order to the first region that has work to do on it.
func (o *Order) parcel() wire.Parcel {
	p := wire.Parcel{Kind: wire.Order, Body: o.Encode(), To: o.Site}
	switch {
	case o.Task == TaskClaim || o.Task == TaskStorePlayer || o.Task == TaskReplacePlayer || o.Task == TaskLogin:
		p.To = HomeOf(o.Edit.Ref)
	case o.Task == TaskInject:
		p.Carries = o.Parcel.Carries
	case o.Site == region.Key{} || o.Task == TaskLogout || o.Task == TaskAct:
		p.Target = o.Edit.Ref
	case o.Edit.Verb == wire.Spawn:
		p.Carries = []wire.Identity{{Ref: o.Edit.Ref}}
	}
	return p
}

// obey does this region's part of an order.
func (r *Region) obey(p *post) {
	order, err := DecodeOrder(p.Body)
	switch {
	case err != nil:
		r.setAside(p, err)
	case r.patch == nil:
		r.claim(p, &order)
	case order.Task == TaskInject:
		r.inject(p, &order)
	case order.Task == TaskLogin || order.Task == TaskLogout || order.Task == TaskAct:
		r.play(p, &order)
	default:
		reply, err := r.apply(&order.Edit)
		r.conclude(p, reply, err)
		r.settleIn(p)
		r.collect(p.cause)
		r.activity++
	}
}

func (r *Region) inject(p *post, order *Order) {
	if !order.Parcel.Target.IsZero() {
		r.conclude(p, nil, nil)
		r.admit(&post{Parcel: order.Parcel, origin: r.key.World})
		return
	}
	_, err := r.patch.Accept(order.Parcel)
	r.patch.Land()
	r.conclude(p, nil, err)
	r.settleIn(p)
	r.collect(p.cause)
	r.activity++
}

// claim starts on an order that needs a UUID to itself, at that UUID's home. Such orders pass here one at a time:
// each that is granted leaves the entity in the vault or the outbox, where the inquiry for the next will find it.
func (r *Region) claim(p *post, order *Order) {
	switch ref := order.Edit.Ref; {
	case r.vault[ref] == nil:
		p.claim = ref
		r.seek(p)
	case order.Task == TaskLogin:
		r.addPlayer(p, order)
	case order.Task == TaskReplacePlayer:
		r.storePlayer(p, order)
	default:
		r.conclude(p, nil, wire.Refuse(wire.Exists, "%s exists already, as an offline player", ref))
	}
}

// grant carries on with a claim on a UUID that no entity has.
func (r *Region) grant(p *post) {
	order, _ := DecodeOrder(p.Body) // obey has read it.
	switch order.Task {
	case TaskClaim:
		if order.Task = TaskEdit; order.Parcel.Kind != 0 {
			order.Task = TaskInject
		}
		r.passOn(p, order.parcel())
	case TaskLogin:
		r.addPlayer(p, &order)
	default:
		r.storePlayer(p, &order)
	}
}

// passOn ends a claim by sending its order on in another form.
func (r *Region) passOn(p *post, order wire.Parcel) {
	p.Parcel, p.claim = order, [16]byte{}
	r.carry(p)
	r.post(p, p.To)
}

// deny ends a claim on the UUID of an entity that is resident in a region.
func (r *Region) deny(p *post, at region.Key) {
	if order, _ := DecodeOrder(p.Body); order.Task == TaskLogin {
		r.takeOver(p, at)
		return
	}
	r.conclude(p, nil, wire.Refuse(wire.Exists, "entity %s exists already, in world %q", p.claim, at.World))
}

// conclude ends an order, and sends its outcome to its key's home.
func (r *Region) conclude(p *post, reply []byte, err error) {
	order, _ := DecodeOrder(p.Body)
	r.dismiss(p)
	r.span("order", p)
	body := append(wire.Writer{}, order.Key[:]...)
	NewOutcome(r.key, reply, err).Encode(&body)
	r.admit(&post{Parcel: wire.Parcel{Kind: wire.Receipt, To: order.Key.Home(), Body: body}, cause: p.cause})
}

// Outcome is how a request ended.
type Outcome struct {
	// Cause is zero for success. Otherwise Body says what went wrong.
	Cause wire.Cause
	Body  []byte
	// Region is where it ended. With [wire.Unavailable] it is where to try next, if that is known.
	Region region.Key
}

// NewOutcome returns the outcome of a request that ended in a region with a reply or an error.
func NewOutcome(at region.Key, reply []byte, err error) Outcome {
	if err == nil {
		return Outcome{Body: reply, Region: at}
	}
	outcome := Outcome{Cause: wire.Failed, Body: []byte(err.Error()), Region: at}
	if refusal, ok := errors.AsType[*wire.Refusal](err); ok {
		outcome.Cause = refusal.Cause
	}
	return outcome
}

// Err returns the refusal, or nil for success.
func (o Outcome) Err() error {
	if o.Cause == 0 {
		return nil
	}
	return &wire.Refusal{Cause: o.Cause, Detail: string(o.Body)}
}

// Encode appends the outcome's binary form.
func (o Outcome) Encode(w *wire.Writer) {
	w.Byte(byte(o.Cause))
	w.Bytes(o.Body)
	w.Key(o.Region)
}

// DecodeOutcome reverses [Outcome.Encode].
func DecodeOutcome(r *wire.Reader) Outcome {
	return Outcome{Cause: wire.Cause(r.Byte()), Body: r.Bytes(), Region: r.Key()}
}
