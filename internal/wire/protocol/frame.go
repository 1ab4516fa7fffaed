// Package protocol holds the frames and records that a gateway and its clients exchange, as docs/reference/protocol.md describes
// them. It imports nothing of the engine, because the Go SDK imports it.
package protocol

import (
	"encoding/json"
	"time"
)

// Version is the newest of the protocol. It rises only with a change that an older client could not ignore, and a
// server goes on speaking those before it.
const Version = 2

// WatchVersion is that of what a watcher is sent.
const WatchVersion = 1

const (
	// MaxFrame is the most bytes in a frame from a client.
	MaxFrame = 8 << 10
	// A client may send FrameRate frames a second, past a burst of FrameBurst.
	FrameRate  = 120
	FrameBurst = 240
	// Silence is how long either side waits to hear from the other.
	Silence = 10 * time.Second
)

// The codes with which a server closes a connection, besides the standard ones.
const (
	CloseMalformed = 4000 + iota
	CloseUnauthorized
	CloseTakenOver
	CloseLoggedOut
	CloseTooFast
)

// The types of text frames.
const (
	TypeHello   = "Hello"
	TypeInput   = "Input"
	TypeSend    = "Send"
	TypeCommand = "Command"
	TypeChat    = "Chat"
	TypeLeave   = "Leave"
	TypeView    = "View"
	TypeFollow  = "Follow"

	TypeWelcome  = "Welcome"
	TypeDone     = "Done"
	TypeSaid     = "Said"
	TypeFollowed = "Followed"
	TypeRefused  = "Refused"
	TypeOutput   = "Output"
)

// Hello is a client's first frame.
type Hello struct {
	Type    string
	Version int
	Token   string `json:",omitempty"`
	Guest   string `json:",omitempty"`
	Name    string `json:",omitempty"`
	// Admin is nil unless the client claims to be one. It may be empty.
	Admin    *string `json:",omitempty"`
	World    string  `json:",omitempty"`
	Language string  `json:",omitempty"`
	// Compression lists the kinds that the client can undo.
	Compression []string `json:",omitempty"`
}

// Welcome answers a [Hello].
type Welcome struct {
	Type       string
	Version    int
	Node       string
	ID         uint64   `json:"Id,omitempty"`
	UUID       string   `json:",omitempty"`
	Name       string   `json:",omitempty"`
	ViewChunks int      `json:",omitempty"`
	Inputs     []string `json:",omitempty"`
	Worlds     []World
	// These are only in version 2. Names is for a [Vocabulary].
	Outputs []string `json:",omitempty"`
	Names   []string `json:",omitempty"`
}

// World is what a client needs to know of a world.
type World struct {
	Name                  string
	TickRate, RegionWidth int
	Wrap                  bool
	Bounds                *Bounds `json:",omitempty"`
	// Template is the one that the world is an instance of, if it is.
	Template string `json:",omitempty"`
}

// Bounds is a rectangle of a map, in blocks. It includes its minimum and not its maximum.
type Bounds struct{ MinX, MinZ, MaxX, MaxZ int64 }

// Request is any frame from a player after the [Hello].
type Request struct {
	Type     string
	Sequence int64           `json:",omitempty"`
	ID       uint64          `json:"Id,omitempty"`
	Key      string          `json:",omitempty"`
	Name     string          `json:",omitempty"`
	Value    json.RawMessage `json:",omitempty"`
	Text     string          `json:",omitempty"`
}

// Notice is any text frame to a player after the [Welcome].
type Notice struct {
	Type  string
	ID    uint64 `json:"Id,omitempty"`
	Error string `json:",omitempty"`
	Retry bool   `json:",omitempty"`
	From  string `json:",omitempty"`
	Text  string `json:",omitempty"`
	// Sequence is that of an input that was refused.
	Sequence int64 `json:",omitempty"`
}

// TextOutput is an output in version 1.
type TextOutput struct {
	Type, Name string
	Tick       int64
	Value      json.RawMessage
}

// Gaze is any frame from a watcher after the [Hello].
type Gaze struct {
	Type                   string
	World                  string
	MinX, MinZ, MaxX, MaxZ float64
	Blocks                 bool
	ID                     uint64 `json:"Id"`
}

// Followed tells a watcher where an entity is.
type Followed struct {
	Type    string
	ID      uint64 `json:"Id"`
	World   string `json:",omitempty"`
	X, Y, Z float64
	Gone    bool `json:",omitempty"`
}
