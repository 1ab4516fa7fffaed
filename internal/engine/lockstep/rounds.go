package lockstep

import "fmt"

// Transport carries one round. It sends each other node its frame, and returns the frame from each, by node.
type Transport func(frames [][]byte) ([][]byte, error)

// rounds fills the frames of a node's next round, and holds those that came in its last.
type rounds struct {
	transport Transport
	self      int
	out, in   []frame // by node
	raised    flags   // by this node, for the next round
	last      flags   // by any node, in the last round
}

func newRounds(self, nodes int) rounds {
	return rounds{self: self, out: make([]frame, nodes), in: make([]frame, nodes)}
}

func (rs *rounds) raise(f flags)      { rs.raised |= f }
func (rs *rounds) heard(f flags) bool { return rs.last&f != 0 }

// exchange sends out, and fills in. A node's frame to itself is never encoded.
func (rs *rounds) exchange() error {
	frames := make([][]byte, len(rs.out))
	rs.in[rs.self], rs.out[rs.self] = rs.out[rs.self], rs.in[rs.self]
	for i := range rs.out {
		if rs.out[i].flags = rs.raised; i != rs.self {
			frames[i] = rs.out[i].encode()
		}
		rs.out[i].reset()
	}
	rs.last, rs.raised = rs.raised, 0
	frames, err := rs.transport(frames)
	if err != nil {
		return err
	}
	for i := range rs.in {
		if i == rs.self {
			continue
		}
		if err := rs.in[i].decode(frames[i]); err != nil {
			return fmt.Errorf("the frame from node %d: %w", i+1, err)
		}
		rs.last |= rs.in[i].flags
	}
	return nil
}
