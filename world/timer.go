package world

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"slices"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
)

// timerList holds the messages that wait on an entity, in the order in which they fall due.
type timerList struct{ Waiting []timer }

type timer struct {
	Due      int64
	Message  string
	From     ecs.Ref
	Returned bool
	// Value is the message's binary form, in base64.
	Value string
}

var timersType = ecs.Define("world.Timers", codec.Builder(timerList{},
	codec.Field("Waiting", codec.Array(codec.Builder(timer{},
		codec.Field("Due", codec.Long, func(t *timer) *int64 { return &t.Due }),
		codec.Field("Message", codec.String, func(t *timer) *string { return &t.Message }),
		codec.Field("From", ecs.RefCodec, func(t *timer) *ecs.Ref { return &t.From }),
		codec.Field("Returned", codec.Boolean, func(t *timer) *bool { return &t.Returned }),
		codec.Field("Value", codec.String, func(t *timer) *string { return &t.Value }),
	)), func(t *timerList) *[]timer { return &t.Waiting }),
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
	timed := message{stamp: stamp{from: e.Ref()}, row: e.row(), name: m.name, value: bytes.Clone(m.encode(w, value))}
	e.later(func(ecs.Entity) { p.timers.add(&timed, due) })
}

// timers keeps the messages that wait on residents: their own, and those that cannot be handled yet. Each entity's are
// in a component, so they travel and are saved with it.
type timers struct{ *contents }

func (ts *timers) add(m *message, due int64) {
	list := timersType.Ensure(ts.store, m.row)
	at := len(list.Waiting)
	for at > 0 && list.Waiting[at-1].Due > due {
		at--
	}
	value := base64.StdEncoding.EncodeToString(m.value)
	list.Waiting = slices.Insert(list.Waiting, at, timer{due, m.name, m.from, m.form == messageReturned, value})
}

// park keeps a message on its target until a build that can read it runs there, as one will after a rolling update.
func (ts *timers) park(m *message, cause error) {
	if !ts.store.Alive(m.row) {
		ts.out.turnBack(m)
		return
	}
	if isNewer(cause) && ts.durable {
		ts.add(m, ts.tick+retryNewer)
		ts.faults.cannotRead("a message", fmt.Errorf("message %.80q is kept on entity %v: %w", m.name, m.to, cause))
		return
	}
	ts.add(m, ts.tick+retryParked)
	ts.faults.reportSparingly(fmt.Sprintf("message %.80q", m.name), func() string {
		return fmt.Sprintf("is kept on entity %v, because %v", m.to, cause)
	})
}

func (ts *timers) shift(row ecs.Entity, ticks int64) {
	if list := timersType.Get(ts.store, row); list != nil {
		for i := range list.Waiting {
			list.Waiting[i].Due += ticks
		}
	}
}

var withTimers = ecs.All(timersType).None(asideType, earlyType)

// next returns the tick of the earliest timer, or 0.
func (ts *timers) next() (next int64) {
	for rows := range ts.store.Batches(withTimers) {
		for _, list := range timersType.PeekColumn(rows) {
			if len(list.Waiting) > 0 && (next == 0 || list.Waiting[0].Due < next) {
				next = max(list.Waiting[0].Due, 1)
			}
		}
	}
	return next
}

func (ts *timers) message(row ecs.Entity, t *timer) (m message, ok bool) {
	m = message{stamp: stamp{from: t.From}, to: ts.store.Ref(row), row: row, name: t.Message}
	if t.Returned {
		m.form = messageReturned
	}
	var err error
	if m.value, err = base64.StdEncoding.DecodeString(t.Value); err != nil {
		ts.faults.report(fmt.Errorf("a timer of entity %v is not in base64: %w", m.to, err))
	}
	return m, err == nil
}

// returnParked sends back the messages from others that wait on an entity which is being removed. Its own timers go
// with it.
func (ts *timers) returnParked(row ecs.Entity) {
	list := timersType.Peek(ts.store, row)
	for i := 0; list != nil && i < len(list.Waiting); i++ {
		if t := &list.Waiting[i]; t.Returned || t.From != ts.store.Ref(row) {
			if m, ok := ts.message(row, t); ok {
				ts.out.turnBack(&m)
			}
		}
	}
}

// keep leaves a message on its unreadable target, as a timer that is due as soon as the target is back at work.
func (ts *timers) keep(m *message) outcome {
	if list := timersType.Peek(ts.store, m.row); list != nil && len(list.Waiting) >= maxKeptMessages {
		return untaken
	}
	ts.add(m, ts.tick)
	return taken
}
