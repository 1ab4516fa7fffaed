package bots

import (
	"context"
	"slices"
	"testing"
	"time"
)

func TestARunThatIsStoppedBeforeAllHaveJoinedEndsQuietly(t *testing.T) {
	stopped, stop := context.WithCancel(t.Context())
	stop()
	report, err := Run(stopped, Config{Count: 3, Joined: func() { t.Error("all are said to have joined") }})
	if err != nil || report.Bots != 0 {
		t.Errorf("got %+v and %v", report, err)
	}
}

func TestSteadyLatencyLeavesOutOnlyWhatShowedBeforeAllWereIn(t *testing.T) {
	b, start := &bot{latencies: []time.Duration{1, 2}}, time.Now()
	markSteady([]*bot{b})
	b.latencies, b.unseen = append(b.latencies, 3), []input{{sent: start}}
	if got := b.steadyLatencies(start.Add(4)); !slices.Equal(got, []time.Duration{3, 4}) {
		t.Errorf("got %v", got)
	}
}
