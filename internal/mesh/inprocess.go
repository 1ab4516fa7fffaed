package mesh

import (
	"context"
	"crypto/rand"
	"net"
	"strings"
	"sync"

	"google.golang.org/grpc"
	"google.golang.org/grpc/test/bufconn"
)

// inProcessPrefix starts the address of a mesh that has no port.
const inProcessPrefix = "in-process/"

// pipes holds each open *pipeListener by its address.
var pipes sync.Map

// pipeListener accepts connections that are buffers in memory.
type pipeListener struct {
	*bufconn.Listener
	address string
}

func listenInProcess() *pipeListener {
	l := &pipeListener{bufconn.Listen(batchLimit / 4), inProcessPrefix + rand.Text()}
	pipes.Store(l.address, l)
	return l
}

func (l *pipeListener) Close() error {
	pipes.Delete(l.address)
	return l.Listener.Close()
}

// dialerFor returns how gRPC is to reach an address.
func dialerFor(address string) grpc.DialOption {
	if !strings.HasPrefix(address, inProcessPrefix) {
		return grpc.EmptyDialOption{}
	}
	return grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) {
		l, open := pipes.Load(address)
		if !open {
			return nil, net.ErrClosed
		}
		return l.(*pipeListener).DialContext(ctx)
	})
}
