package wire

import (
	"errors"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/region"
)

// Session names one connection of a player. Whoever holds it may act as that player, until another logs in.
type Session struct {
	// Node is the ID of the member that has the connection, and Serial tells it from that member's others.
	Node   string
	Serial uint64
}

func (w *Writer) session(s Session) {
	w.Text(s.Node)
	w.Uint(s.Serial)
}

func (r *Reader) session() Session { return Session{r.Text(), r.Uint()} }

// Input is a message from a player to their own entity. With no Name it is a heartbeat.
type Input struct {
	Player  ecs.Ref
	Session Session
	// Sequence rises with each of a session's inputs that may be lost. It is zero in one that may not.
	Sequence int64
	Name     string
	// Value is the message's binary form.
	Value []byte
	// To is where the player is thought to be, and Forwards counts the regions that knew better.
	To       region.Key
	Forwards uint8
}

// Input appends in.
func (w *Writer) Input(in *Input) {
	w.Ref(in.Player)
	w.session(in.Session)
	w.Int(in.Sequence)
	w.Text(in.Name)
	w.Bytes(in.Value)
	w.Key(in.To)
	w.Byte(in.Forwards)
}

// Input reads an input whose Value is a part of the reader's bytes.
func (r *Reader) Input() Input {
	return Input{r.Ref(), r.session(), r.Int(), r.Text(), r.Bytes(), r.Key(), r.Byte()}
}

// NoticeKind says what a [Notice] is about. The numbers are part of the wire format.
type NoticeKind uint8

const (
	Said      NoticeKind = iota + 1 // Text is for this player alone
	Chat                            // Text is for everybody in Region's world; From is a username, or empty
	Moved                           // the player is in Region, and in Groups
	TakenOver                       // the player has logged in again, and this session is over
	LoggedOut                       // the player is in no world, for the reason in Text
	Sent                            // Output is for its audience
)

// KickedComponent names the component that logs a player out. Its value has a Reason.
const KickedComponent = "world.Kicked"

// TakenOverText is that of a [TakenOver] notice, and of the refusal of what the former session still sends.
const TakenOverText = "the player has logged in elsewhere"

// FromFormerSession reports whether an error is that refusal.
func FromFormerSession(err error) bool {
	refusal, ok := errors.AsType[*Refusal](err)
	return ok && refusal.Cause == Absent && refusal.Detail == TakenOverText
}

// Ends reports whether such a notice is a session's last.
func (k NoticeKind) Ends() bool { return k == TakenOver || k == LoggedOut }

func (k NoticeKind) String() string {
	if k < Said || k > Sent {
		return "Unknown"
	}
	return [...]string{"Said", "Chat", "Moved", "TakenOver", "LoggedOut", "Sent"}[k-1]
}

// Notice is what a region tells a player's session. It is sent once, after its cause is durable, and may be lost.
type Notice struct {
	Kind NoticeKind
	// To is zero in a notice that every node must hear, such as a [Chat].
	To         Session
	Text, From string
	Region     region.Key
	// Hops is the player's count of migrations, which orders [Moved] notices.
	Hops   uint32
	Groups Groups
	Output *Output
}

// ForAll reports whether the notice is for no session in particular.
func (n *Notice) ForAll() bool { return n.To == Session{} }

// Notice appends n.
func (w *Writer) Notice(n *Notice) {
	w.Byte(byte(n.Kind))
	w.session(n.To)
	w.Text(n.Text)
	w.Text(n.From)
	w.Key(n.Region)
	w.Uint(uint64(n.Hops))
	w.Text(string(n.Groups))
	if n.Kind == Sent {
		w.output(n.Output)
	}
}

// Notice reads a notice.
func (r *Reader) Notice() Notice {
	n := Notice{NoticeKind(r.Byte()), r.session(), r.Text(), r.Text(), r.Key(), uint32(r.Uint()), Groups(r.Text()), nil}
	if n.Kind == Sent {
		n.Output = r.output()
	}
	return n
}
