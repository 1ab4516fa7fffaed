package lockstep

import (
	"errors"
	"iter"
)

// stepper is a call of Advance that waits, as a coroutine, for the frames of a round.
type stepper struct {
	resume func() ([][]byte, bool)
	stop   func()
	frames [][]byte
}

// Step is [Node.Advance] one round at a time, for a caller that takes several nodes in turn. It takes the frames that
// the other nodes sent in the last round, by node, and returns the next round's. It returns nil when the node has
// settled, and then a Step with nil begins the next tick. All nodes settle at the same Step.
func (n *Node) Step(frames [][]byte) ([][]byte, error) {
	s := &n.stepper
	if s.frames = frames; s.resume == nil {
		s.resume, s.stop = iter.Pull(func(yield func([][]byte) bool) {
			n.fail(n.Advance(func(frames [][]byte) ([][]byte, error) {
				if !yield(frames) {
					return nil, errors.New("another node has failed")
				}
				return s.frames, nil
			}))
		})
	}
	frames, waits := s.resume()
	if !waits {
		*s = stepper{}
	}
	return frames, n.err
}

// abandon ends the coroutine of a node that will get no more frames.
func (s *stepper) abandon() {
	if s.stop != nil {
		s.stop()
	}
}
