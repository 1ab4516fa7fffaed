package world

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"slices"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
)

// timers holds the messages that wait on an entity, in the order in which they fall due.
type timers struct{ Waiting []timer }

type timer struct {
	Due      int64
	Message  string
	From     ecs.Ref
	Returned bool
	// Value is the message's binary form, in base64.
	Value string
}

var timersType = ecs.Define("world.Timers", codec.Builder(timers{},
	codec.Field("Waiting", codec.Array(codec.Builder(timer{},
		codec.Field("Due", codec.Long, func(t *timer) *int64 { return &t.Due }),
		codec.Field("Message", codec.String, func(t *timer) *string { return &t.Message }),
		codec.Field("From", ecs.RefCodec, func(t *timer) *ecs.Ref { return &t.From }),
		codec.Field("Returned", codec.Boolean, func(t *timer) *bool { return &t.Returned }),
		codec.Field("Value", codec.String, func(t *timer) *string { return &t.Value }),
	)), func(t *timers) *[]timer { return &t.Waiting }),
))

// A message that could not be read is tried again after so many ticks: soon if a newer build is on its way.
const (
	retryParked = 300
	retryNewer  = 10
)

// After sends an entity a message from itself, to be handled some ticks from now, at least 1. The message waits on the
// entity, so it survives whatever the entity does, and goes when that is removed.
func (m *Message[T]) After(e Entity, ticks int64, value T) {
	w := e.live()
	p := w.patch
	due := p.tick + min(max(ticks, 1), 1<<53)
	letter := message{stamp: stamp{from: e.Ref()}, row: e.row(), name: m.name, value: bytes.Clone(m.encode(w, value))}
	e.later(func(ecs.Entity) { p.addTimer(&letter, due) })
}

func (p *patch) addTimer(m *message, due int64) {
	list := timersType.Ensure(p.store, m.row)
	at := len(list.Waiting)
	for at > 0 && list.Waiting[at-1].Due > due {
		at--
	}
	value := base64.StdEncoding.EncodeToString(m.value)
	list.Waiting = slices.Insert(list.Waiting, at, timer{due, m.name, m.from, m.form == messageReturned, value})
}

// park keeps a message on its target until a build that can read it runs there, as one will after a rolling update.
func (p *patch) park(m *message, cause error) {
	if !p.store.Alive(m.row) {
		p.out.turnBack(m)
		return
	}
	if isNewer(cause) && p.durable {
		p.addTimer(m, p.tick+retryNewer)
		p.faults.cannotRead("a message", fmt.Errorf("message %.80q is kept on entity %v: %w", m.name, m.to, cause))
		return
	}
	p.addTimer(m, p.tick+retryParked)
	p.faults.reportSparingly(fmt.Sprintf("message %.80q", m.name), func() string {
		return fmt.Sprintf("is kept on entity %v, because %v", m.to, cause)
	})
}

func (p *patch) shiftTimers(row ecs.Entity, ticks int64) {
	if list := timersType.Get(p.store, row); list != nil {
		for i := range list.Waiting {
			list.Waiting[i].Due += ticks
		}
	}
}

var withTimers = ecs.All(timersType).None(asideType, earlyType)

// nextTimer returns the tick of the earliest timer, or 0.
func (p *patch) nextTimer() (next int64) {
	for rows := range p.store.Batches(withTimers) {
		for _, list := range timersType.PeekColumn(rows) {
			if len(list.Waiting) > 0 && (next == 0 || list.Waiting[0].Due < next) {
				next = max(list.Waiting[0].Due, 1)
			}
		}
	}
	return next
}

func (p *patch) fireTimers() {
	var due []ecs.Entity
	for rows := range p.store.Batches(withTimers) {
		for i, list := range timersType.PeekColumn(rows) {
			if len(list.Waiting) > 0 && list.Waiting[0].Due <= p.tick {
				due = append(due, rows.Entity(i))
			}
		}
	}
	for _, row := range due {
		for p.store.Alive(row) && p.fireTimer(row) {
		}
	}
}

// fireTimer fires an entity's first timer, if that is due.
func (p *patch) fireTimer(row ecs.Entity) bool {
	list := timersType.Get(p.store, row)
	if list == nil || list.Waiting[0].Due > p.tick {
		return false
	}
	t := list.Waiting[0]
	if list.Waiting = list.Waiting[1:]; len(list.Waiting) == 0 {
		timersType.Remove(p.store, row)
	}
	if m, ok := p.timerMessage(row, &t); ok && p.deliver(&m) == untaken {
		p.out.turnBack(&m)
	}
	return true
}

func (p *patch) timerMessage(row ecs.Entity, t *timer) (m message, ok bool) {
	m = message{stamp: stamp{from: t.From}, to: p.store.Ref(row), row: row, name: t.Message}
	if t.Returned {
		m.form = messageReturned
	}
	var err error
	if m.value, err = base64.StdEncoding.DecodeString(t.Value); err != nil {
		p.faults.report(fmt.Errorf("a timer of entity %v is not in base64: %w", m.to, err))
	}
	return m, err == nil
}

// returnParked sends back the messages from others that wait on an entity which is being removed. Its own timers go
// with it.
func (p *patch) returnParked(row ecs.Entity) {
	list := timersType.Peek(p.store, row)
	for i := 0; list != nil && i < len(list.Waiting); i++ {
		if t := &list.Waiting[i]; t.Returned || t.From != p.store.Ref(row) {
			if m, ok := p.timerMessage(row, t); ok {
				p.out.turnBack(&m)
			}
		}
	}
}
