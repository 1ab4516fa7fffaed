package archive

import (
	"maps"
	"math"
	"slices"
	"time"
)

// Retention says how much history to keep. Whatever it says, the newest state is kept.
type Retention struct {
	// Instants is how long every instant is kept. Hourly is how long each whole hour is, and Daily each midnight in UTC.
	Instants, Hourly, Daily time.Duration
	// Bytes, unless 0, is the size beyond which the oldest history goes, however young that is.
	Bytes int64
}

// nextMilestone returns the first instant from a stamp on that is to be kept for its own sake, or 0 if none is.
func (k Retention) nextMilestone(from, now uint64) (next uint64) {
	for _, rule := range [...]struct{ every, keep time.Duration }{{day, k.Daily}, {time.Hour, k.Hourly}} {
		every := uint64(rule.every.Microseconds())
		at := (max(from, before(now, rule.keep)) + every - 1) / every * every
		if rule.keep > 0 && (next == 0 || at < next) {
			next = at
		}
	}
	return next
}

// thin takes out of a register's history all that need not be kept.
func (k Retention) thin(r *register, now uint64) {
	h, open, cutoff := &r.History, r.span(), before(now, k.Instants)
	var newest *span
	for _, s := range h.Spans {
		if s.whole() {
			newest = s
		}
	}
	for _, s := range h.Spans {
		if s != newest && s != open && (s.Through < cutoff || !s.whole()) {
			s.dropLogs()
		} else if snap := s.snapshotBefore(cutoff); snap != nil && s.covers(snap.At) {
			s.startAt(snap, r.Members)
		}
		k.spaceOut(s, now)
	}
	for {
		for _, s := range h.Spans {
			s.Snapshots = slices.DeleteFunc(s.Snapshots, func(snap *snapshot) bool {
				return !s.covers(snap.At) && !k.hasMilestone(snap, now)
			})
		}
		h.Spans = slices.DeleteFunc(h.Spans, func(s *span) bool { return s != open && s.empty() })
		if k.Bytes == 0 || newest == nil || h.Bytes() <= k.Bytes || !h.Spans[0].dropOldest(h.Spans[0] == newest, r.Members) {
			return
		}
	}
}

// spaceOut bounds the size of the register, in which each snapshot has a place in every log. It drops snapshots that only
// shorten the reading of instants, and so leaves fewer among old instants than among recent ones.
func (k Retention) spaceOut(s *span, now uint64) {
	const maxPlaces, minSnapshots = 1024, 32
	for {
		spare, cheapest, least := 0, 0, math.Inf(1)
		for i := 1; i < len(s.Snapshots)-1; i++ {
			if snap := s.Snapshots[i]; s.covers(snap.At) && snap.At > s.From && !k.hasMilestone(snap, now) {
				hole, age := float64(s.Snapshots[i+1].At-max(s.Snapshots[i-1].At, s.From)), float64(s.Through-snap.At+1)
				if spare++; hole*hole/age < least {
					cheapest, least = i, hole*hole/age
				}
			}
		}
		if spare <= max(minSnapshots, maxPlaces/(len(s.Logs)+2)) {
			return
		}
		s.Snapshots = slices.Delete(s.Snapshots, cheapest, cheapest+1)
	}
}

func (k Retention) hasMilestone(snap *snapshot, now uint64) bool {
	milestone := k.nextMilestone(snap.At, now)
	return milestone != 0 && milestone <= snap.Until
}

// dropOldest gives up the oldest part of a span, and reports whether it could. The newest span keeps its last state.
func (s *span) dropOldest(newest bool, members map[string]*member) bool {
	next := slices.IndexFunc(s.Snapshots, func(snap *snapshot) bool { return snap.At > s.From })
	switch {
	case len(s.Snapshots) > 0 && !s.covers(s.Snapshots[0].At):
		s.Snapshots = s.Snapshots[1:]
	case next >= 0:
		s.startAt(s.Snapshots[next], members)
	case newest:
		return false
	default:
		s.dropLogs()
	}
	return true
}

// startAt gives up the instants before a snapshot, and the segments that only those need.
func (s *span) startAt(snap *snapshot, members map[string]*member) {
	s.From = snap.At
	for folder, next := range snap.Next {
		if l := s.Logs[folder]; l != nil {
			l.First = next
		}
	}
	inUse := map[string]bool{}
	for _, m := range members {
		inUse[m.Log] = true
	}
	maps.DeleteFunc(s.Logs, func(folder string, l *log) bool { return l.First == l.End && !inUse[folder] })
	s.forgetPlaces()
}

// dropLogs leaves a span only its snapshots.
func (s *span) dropLogs() {
	s.From, s.Logs = 0, nil
	s.forgetPlaces()
}

func (s *span) forgetPlaces() {
	for _, snap := range s.Snapshots {
		if !s.covers(snap.At) {
			snap.Next = nil
		}
	}
}
