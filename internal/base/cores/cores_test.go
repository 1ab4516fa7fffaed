package cores

import (
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func twoCores(t *testing.T) {
	before := runtime.GOMAXPROCS(2)
	t.Cleanup(func() { runtime.GOMAXPROCS(before) })
}

func TestOnlyLongWorkIsSlicedAndOnlyWhileACoreIsIdle(t *testing.T) {
	twoCores(t)
	var p Pool
	p.Occupy()
	if short, long := p.Slices(time.Microsecond), p.Slices(time.Second); short != 1 || long < 2 {
		t.Errorf("with a core idle, short work has %d slices and long work %d", short, long)
	}
	if p.Occupy(); p.Slices(time.Second) != 1 {
		t.Error("work is sliced though every core is busy")
	}
}

func TestCoreIsIdleAgainOnceItsWorkIsDone(t *testing.T) {
	twoCores(t)
	var p Pool
	p.Occupy()
	for range 100 {
		if p.Run(2, func(int) {}); p.Slices(time.Second) == 1 {
			t.Fatal("a helper with nothing left to do keeps the next work from being sliced")
		}
	}
}

func TestIdleCoreTakesASlice(t *testing.T) {
	twoCores(t)
	var p Pool
	p.Occupy()
	var both sync.WaitGroup
	both.Add(2)
	p.Run(2, func(int) { both.Done(); both.Wait() }) // which ends only if they run at once
}

func TestEachSliceRunsOnceOnNoMoreCoresThanThereAre(t *testing.T) {
	twoCores(t)
	for busy := 1; busy <= 3; busy++ {
		var p Pool
		for range busy {
			p.Occupy()
		}
		var runs [100]int
		var running atomic.Int32
		p.Run(len(runs), func(i int) {
			if n := running.Add(1); int(n) > max(3-busy, 1) {
				t.Errorf("%d slices run at once beside %d other regions", n, busy-1)
			}
			runs[i]++
			runtime.Gosched()
			running.Add(-1)
		})
		for i, n := range runs {
			if n != 1 {
				t.Fatalf("slice %d ran %d times", i, n)
			}
		}
	}
}
