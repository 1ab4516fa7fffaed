package main

import (
	"io"
	"testing"
)

func TestEveryContenderDoesTheSameWork(t *testing.T) {
	if err := report(io.Discard, 100, 7); err != nil {
		t.Error(err)
	}
}

func TestContenderThatSkipsTheWorkIsCaught(t *testing.T) {
	idle := contender{"idle", func(order []int) store {
		s := newSlices(order)
		s.iterate = func() {}
		return s
	}}
	if _, err := measure(works[0], []contender{contenders[0], idle}, 100, 1); err == nil {
		t.Error("it was timed like the rest")
	}
}
