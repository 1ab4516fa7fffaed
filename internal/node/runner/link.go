package runner

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/worldmesh/worldmesh/internal/mesh"
	"github.com/worldmesh/worldmesh/internal/wire"
)

const (
	listener      = "lockstep"
	pulseInterval = 250 * time.Millisecond
	// maxSilence is how long a node may go unheard before it is taken for dead. It is counted in this node's own
	// pulses, so that a process which was itself suspended blames nobody.
	maxSilence = 10 * time.Second
	// resendPause keeps requests that crossed with a resend from causing another.
	resendPause = time.Second
	farewell    = time.Second
)

// A message is a body, a round number and one of these. They come last so that a large frame need not be copied.
const (
	kindFrame  byte = iota + 1
	kindAlive       // the sender has sent its frames up to the round
	kindDone        // the same, and it needs nothing more
	kindAgain       // the sender lacks the frames from the round on
	kindFailed      // the body is why the run is over

	trailerSize = 9
)

// link makes rounds reliable. The mesh keeps order, so a pulse that names a round whose frame has not come
// proves that frame lost. No node gets more than a round ahead of another, so two rounds are kept for resending.
type link struct {
	mesh    *mesh.Mesh
	self    int
	peers   []*peer // by node; nil for this one
	fail    func(error)
	allDone chan struct{}
	closed  chan struct{}

	mu      sync.Mutex
	round   uint64 // the last that this node has sent
	done    bool
	working int // peers that are not done
}

type peer struct {
	address string
	frames  chan []byte
	sent    [2][]byte // by the parity of the round
	have    uint64    // the last round received
	resent  time.Time
	silence time.Duration
	done    bool
}

// remoteError is a failure that another node reported.
type remoteError string

func (e remoteError) Error() string { return string(e) }

func newLink(m *mesh.Mesh, addresses []string, fail func(error)) *link {
	l := &link{
		mesh: m, self: slices.Index(addresses, m.Address()), peers: make([]*peer, len(addresses)), fail: fail,
		allDone: make(chan struct{}), closed: make(chan struct{}), working: len(addresses) - 1,
	}
	byAddress := map[string]*peer{}
	for i, address := range addresses {
		if i != l.self {
			l.peers[i] = &peer{address: address, frames: make(chan []byte, 2)}
			byAddress[address] = l.peers[i]
		}
	}
	if l.working == 0 {
		close(l.allDone)
		return l
	}
	m.Listen(listener, func(from string, message []byte) {
		if peer := byAddress[from]; peer != nil && len(message) >= trailerSize {
			l.receive(peer, message)
		}
	})
	go l.beat()
	return l
}

func withTrailer(body []byte, round uint64, kind byte) []byte {
	return append(binary.LittleEndian.AppendUint64(body, round), kind)
}

// exchange sends each node its frame and returns, in the same slice, the frame from each. This node's own stays.
func (l *link) exchange(ctx context.Context, frames [][]byte) ([][]byte, error) {
	l.mu.Lock()
	l.round++
	for i, peer := range l.peers { // Frames may share memory, so all are completed before any is sent.
		if peer != nil {
			peer.sent[l.round%2] = withTrailer(frames[i], l.round, kindFrame)
		}
	}
	for _, peer := range l.peers {
		if peer != nil {
			l.mesh.Send(peer.address, listener, peer.sent[l.round%2])
		}
	}
	l.mu.Unlock()
	for i, peer := range l.peers {
		if peer != nil {
			select {
			case frames[i] = <-peer.frames:
			case <-ctx.Done():
			}
		}
	}
	return frames, context.Cause(ctx)
}

// share is a round in which every node says one thing to all. It reads what each said, in order, its own included.
func (l *link) share(ctx context.Context, own []byte, read func(*wire.Reader) error) error {
	frames, err := l.exchange(ctx, slices.Repeat([][]byte{own}, len(l.peers)))
	for i := 0; err == nil && i < len(frames); i++ {
		r := wire.Reader{Rest: frames[i]}
		if err = read(&r); r.Err != nil {
			err = r.Err
		}
	}
	return err
}

func (l *link) receive(peer *peer, message []byte) {
	end := len(message) - trailerSize
	body, round, kind := message[:end:end], binary.LittleEndian.Uint64(message[end:]), message[len(message)-1]
	l.mu.Lock()
	defer l.mu.Unlock()
	peer.silence = 0
	switch kind {
	case kindFrame:
		if round == peer.have+1 && len(peer.frames) < cap(peer.frames) {
			peer.have++
			peer.frames <- body
		}
	case kindAlive, kindDone:
		if round > peer.have {
			l.mesh.Send(peer.address, listener, withTrailer(nil, peer.have+1, kindAgain))
		}
		if kind == kindDone && !peer.done {
			peer.done = true
			if l.working--; l.working == 0 {
				close(l.allDone)
			}
		}
	case kindAgain:
		if round+1 >= l.round && time.Since(peer.resent) >= resendPause {
			for peer.resent = time.Now(); round <= l.round; round++ {
				l.mesh.Send(peer.address, listener, peer.sent[round%2])
			}
		}
	case kindFailed:
		l.fail(remoteError(body))
	}
}

func (l *link) beat() {
	ticker := time.NewTicker(pulseInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			l.pulse(pulseInterval)
		case <-l.closed:
			return
		}
	}
}

func (l *link) pulse(elapsed time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	kind := kindAlive
	if l.done {
		kind = kindDone
	}
	for _, peer := range l.peers {
		if peer == nil {
			continue
		}
		l.mesh.Send(peer.address, listener, withTrailer(nil, l.round, kind))
		if peer.silence += elapsed; peer.silence >= maxSilence {
			l.fail(fmt.Errorf("the node at %s has died or cannot be reached: nothing came from it for %v",
				peer.address, maxSilence))
		}
	}
}

// leave tells the other nodes of a failure, or else stays until none of them can need a frame again.
func (l *link) leave(ctx context.Context, failure error) {
	defer close(l.closed)
	if failure == nil {
		l.mu.Lock()
		l.done = true
		l.mu.Unlock()
		l.pulse(0)
		select {
		case <-l.allDone:
		case <-ctx.Done():
		}
	} else {
		if _, relayed := errors.AsType[remoteError](failure); !relayed {
			failure = fmt.Errorf("the node at %s stopped the run: %w", l.mesh.Address(), failure)
		}
		for _, peer := range l.peers {
			if peer != nil {
				l.mesh.Send(peer.address, listener, withTrailer([]byte(failure.Error()), 0, kindFailed))
			}
		}
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), farewell)
	defer cancel()
	l.mesh.Flush(ctx)
}
