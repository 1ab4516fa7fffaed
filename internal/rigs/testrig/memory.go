package testrig

import (
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// PeakMegabytes returns the most memory that the runtime held while something was done.
func PeakMegabytes(do func()) float64 {
	debug.FreeOSMemory()
	done, result := make(chan struct{}), make(chan uint64, 1)
	go func() {
		samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
		for peak := uint64(0); ; {
			metrics.Read(samples)
			peak = max(peak, samples[0].Value.Uint64()-samples[1].Value.Uint64())
			select {
			case <-done:
				result <- peak
				return
			case <-time.After(10 * time.Millisecond):
			}
		}
	}()
	func() { defer close(done); do() }()
	return float64(<-result) / 1e6
}
