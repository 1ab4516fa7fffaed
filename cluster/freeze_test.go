//go:build unix

package cluster

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/worldmesh/worldmesh/internal/rigs/testrig"
)

const sleeperNATS = "WORLDMESH_TEST_SLEEPER_NATS"

// startSleeper runs this test again as a process that is the member "sleeper", and leads.
func startSleeper(t *testing.T) (*fleet, *testrig.Process) {
	if url := os.Getenv(sleeperNATS); url != "" {
		narrate((&fleet{t: t, url: url}).join("sleeper"))
	}
	f := newFleet(t)
	command := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	command.Env = append(os.Environ(), sleeperNATS+"="+f.url)
	sleeper := testrig.Start(t, command)
	testrig.Until(t, "the sleeper to join", func() bool { return strings.Contains(sleeper.Output(), "fresh with 1") })
	return f, sleeper
}

// narrate prints how many members there are each time that changes in a fresh view.
func narrate(m *Membership) {
	for last := 0; m.Err() == nil; time.Sleep(time.Millisecond) {
		if m.Fresh() && len(m.View().Members) != last {
			last = len(m.View().Members)
			fmt.Println("fresh with", last)
		}
	}
	fmt.Println(m.Err())
	os.Exit(0)
}

func signalProcess(t *testing.T, p *testrig.Process, signal syscall.Signal) {
	err := p.Signal(signal)
	// A busy process goes on for a moment after SIGSTOP, and may still answer.
	for stopping := err == nil && signal == syscall.SIGSTOP; stopping; stopping = errors.Is(err, syscall.EINTR) {
		_, err = syscall.Wait4(p.PID(), nil, syscall.WUNTRACED, nil)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestWokenLeaderActsOnNoOldPlanAndRejoins(t *testing.T) {
	f, sleeper := startSleeper(t)
	signalProcess(t, sleeper, syscall.SIGSTOP)
	// The plans that the sleeper misses, which wait in its socket, pass through two members on the way to three.
	a, b := f.join("a"), f.join("b")
	f.settled(a, b)
	c := f.join("c")
	f.settled(a, b, c)
	signalProcess(t, sleeper, syscall.SIGCONT)
	testrig.Until(t, "the sleeper to rejoin", func() bool {
		return len(a.View().Regions("sleeper")) == 4 && strings.Contains(sleeper.Output(), "fresh with 4")
	})
	if strings.Contains(sleeper.Output(), "fresh with 2") || a.View().Leader == "sleeper" {
		t.Errorf("%s leads, and the sleeper said:\n%s", a.View().Leader, sleeper.Output())
	}
}

func TestWokenNodeGivesWayToItsReplacement(t *testing.T) {
	f, sleeper := startSleeper(t)
	signalProcess(t, sleeper, syscall.SIGSTOP)
	replacement := f.join("sleeper")
	signalProcess(t, sleeper, syscall.SIGCONT)
	testrig.Until(t, "the sleeper to stop", func() bool {
		return strings.Contains(sleeper.Output(), errNameTaken.Error())
	})
	f.settled(replacement)
}
