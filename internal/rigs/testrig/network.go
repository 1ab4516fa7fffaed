package testrig

import (
	"fmt"
	"net"
	"sync"
	"testing"
)

// network stands between Redis servers and all that calls them. It can hold traffic back as a cable that is pulled
// would: nothing is refused or reset, and what was sent arrives once the cut is mended.
//
// Each server calls from a loopback address of its own, which only Linux gives without being asked.
type network struct {
	t testing.TB

	mu      sync.Mutex
	mended  *sync.Cond
	callers map[string]*Redis // by address
	severed func(a, b *Redis) bool
}

func newNetwork(t testing.TB) *network {
	n := &network{t: t, callers: map[string]*Redis{}}
	n.mended = sync.NewCond(&n.mu)
	t.Cleanup(func() { n.sever(nil) })
	return n
}

// join prepares a server that others reach through the network, at the port front.
func (n *network) join(front int, prepare func(setting string) *Redis) *Redis {
	n.mu.Lock()
	defer n.mu.Unlock()
	address := fmt.Sprintf("127.0.0.%d", 2+len(n.callers))
	r := prepare("bind-source-addr " + address)
	n.callers[address], r.front = r, front
	n.forward(front, r, r.Port)
	return r
}

// forward passes the connections to one port on to a server's own.
func (n *network) forward(front int, to *Redis, port int) {
	listener, err := net.Listen("tcp", Address(front))
	must(n.t, err)
	n.t.Cleanup(func() { listener.Close() })
	go func() {
		for {
			in, err := listener.Accept()
			if err != nil {
				return
			}
			out, err := net.Dial("tcp", Address(port))
			if err != nil {
				in.Close()
				continue
			}
			caller := in.RemoteAddr().(*net.TCPAddr).IP.String()
			go n.carry(out, in, caller, to)
			go n.carry(in, out, caller, to)
		}
	}()
}

func (n *network) carry(to, from net.Conn, caller string, called *Redis) {
	defer to.Close()
	buffer := make([]byte, 32<<10)
	for {
		size, err := from.Read(buffer)
		n.mu.Lock()
		for n.severed != nil && (n.severed(n.callers[caller], called) || n.severed(called, n.callers[caller])) {
			n.mended.Wait()
		}
		n.mu.Unlock()
		if _, refused := to.Write(buffer[:size]); err != nil || refused != nil {
			return
		}
	}
}

// sever holds back the traffic between each pair for which between is true. A client is nil. It replaces any earlier
// cut.
func (n *network) sever(between func(a, b *Redis) bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.severed = between
	n.mended.Broadcast()
}
