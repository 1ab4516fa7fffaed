package archive

import (
	"maps"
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
	}
	for {
		for _, s := range h.Spans {
			s.Snapshots = slices.DeleteFunc(s.Snapshots, func(snap *snapshot) bool {
				milestone := k.nextMilestone(snap.At, now)
				return !s.covers(snap.At) && (milestone == 0 || milestone > snap.Until)
			})
		}
		h.Spans = slices.DeleteFunc(h.Spans, func(s *span) bool { return s != open && s.empty() })
		if k.Bytes == 0 || newest == nil || h.Bytes() <= k.Bytes || !h.Spans[0].dropOldest(h.Spans[0] == newest, r.Members) {
			return
		}
	}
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
