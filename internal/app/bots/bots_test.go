package bots

import (
	"context"
	"testing"
)

func TestARunThatIsStoppedBeforeAllHaveJoinedEndsQuietly(t *testing.T) {
	stopped, stop := context.WithCancel(t.Context())
	stop()
	report, err := Run(stopped, Config{Count: 3, Joined: func() { t.Error("all are said to have joined") }})
	if err != nil || report.Bots != 0 {
		t.Errorf("got %+v and %v", report, err)
	}
}
