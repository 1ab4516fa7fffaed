package mesh

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/asynkron/protoactor-go/actor"
	"github.com/asynkron/protoactor-go/remote"
	"google.golang.org/grpc"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/wrapperspb"
)

// The keys of a stream's metadata, and the header that marks each piece of a payload but its last.
const (
	versionKey = "worldmesh-version"
	clusterKey = "worldmesh-cluster-bin"
	moreHeader = "more"
)

var more = &remote.MessageHeader{HeaderData: map[string]string{moreHeader: "1"}}

// outgoing is a payload, or else a mark to close once everything before it has been dealt with.
type outgoing struct {
	name    string
	payload []byte
	flushed chan struct{}
}

// link sends to one peer. It exists while it has a connection or something to send.
type link struct {
	mesh    *Mesh
	address string
	wake    chan struct{}

	// The mesh's lock guards these.
	queue  []outgoing
	queued int64
}

// push is called with the mesh's lock held.
func (l *link) push(o outgoing) {
	if l.queued >= QueueLimit && o.flushed == nil {
		return
	}
	l.queue = append(l.queue, o)
	l.queued += weight(o.payload)
	select {
	case l.wake <- struct{}{}:
	default:
	}
}

// take removes up to a batch's worth from the queue. A mark comes alone.
func (l *link) take() []outgoing {
	l.mesh.mu.Lock()
	defer l.mesh.mu.Unlock()
	n, size := 0, int64(0)
	for n < len(l.queue) && size < batchLimit && l.queue[n].flushed == nil {
		size += weight(l.queue[n].payload)
		n++
	}
	if n == 0 && len(l.queue) > 0 {
		n, size = 1, weight(nil)
	}
	taken := l.queue[:n:n]
	if l.queue, l.queued = l.queue[n:], l.queued-size; len(l.queue) == 0 {
		l.queue = nil
	}
	return taken
}

func (l *link) run() {
	for {
		if err := l.connectAndSend(); err != nil {
			l.giveUp(err)
		}
		if l.retire() {
			return
		}
	}
}

// giveUp drops what waited for a peer that cannot be reached, and pauses before the next attempt.
func (l *link) giveUp(err error) {
	m, cause := l.mesh, errors.New(status.Convert(err).Message())
	if m.ctx.Err() != nil || strings.Contains(cause.Error(), "connection refused") {
		m.config.Log.Debug("a node is down", "peer", l.address)
	} else {
		if m.config.TLS == nil && strings.Contains(cause.Error(), "server preface") {
			cause = fmt.Errorf("%w; if that node has a certificate, this one needs --mesh-cert too", cause)
		}
		m.complaints.warn("cannot connect to a node", l.address, cause)
	}
	m.mu.Lock()
	for _, o := range l.queue {
		if o.flushed != nil {
			close(o.flushed)
		}
	}
	l.queue, l.queued = nil, 0
	m.mu.Unlock()
	select {
	case <-time.After(redialPause):
	case <-m.ctx.Done():
	}
}

func (l *link) retire() bool {
	l.mesh.mu.Lock()
	defer l.mesh.mu.Unlock()
	if len(l.queue) > 0 && l.mesh.ctx.Err() == nil {
		return false
	}
	delete(l.mesh.links, l.address)
	return true
}

// connectAndSend returns an error if it cannot connect, and nil when a connection that it made has ended.
func (l *link) connectAndSend() error {
	conn, err := grpc.NewClient("passthrough:///"+l.address, dialerFor(l.address),
		grpc.WithTransportCredentials(l.mesh.credentials()), grpc.WithNoProxy(),
		grpc.WithStaticStreamWindowSize(window), grpc.WithStaticConnWindowSize(window),
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: pingInterval, Timeout: pingInterval}))
	if err != nil {
		return err
	}
	defer conn.Close()
	ctx, cancel := context.WithCancel(l.mesh.ctx)
	defer cancel()
	timeout := time.AfterFunc(connectTimeout, cancel)
	stream, err := l.greet(ctx, conn)
	if !timeout.Stop() {
		return errors.New("no answer within " + connectTimeout.String())
	}
	if err != nil {
		return err
	}
	l.mesh.running.Go(func() {
		_, _ = stream.Recv() // A peer says nothing more until the stream ends.
		cancel()
	})
	l.pump(ctx, stream)
	return nil
}

func (l *link) greet(ctx context.Context, conn *grpc.ClientConn) (remote.Remoting_ReceiveClient, error) {
	m := l.mesh
	ctx = metadata.AppendToOutgoingContext(ctx, versionKey, strconv.Itoa(Version), clusterKey, m.config.Cluster)
	stream, err := remote.NewRemotingClient(conn).Receive(ctx)
	if err != nil {
		return nil, err
	}
	self := &remote.ServerConnection{SystemId: m.system.ID, Address: m.address}
	request := &remote.ConnectRequest{ConnectionType: &remote.ConnectRequest_ServerConnection{ServerConnection: self}}
	// If this fails, Recv has the reason.
	_ = stream.Send(&remote.RemoteMessage{MessageType: &remote.RemoteMessage_ConnectRequest{ConnectRequest: request}})
	_, err = stream.Recv()
	return stream, err
}

// pump writes the queue to the stream until that ends.
func (l *link) pump(ctx context.Context, stream remote.Remoting_ReceiveClient) {
	for ctx.Err() == nil {
		switch taken := l.take(); {
		case len(taken) == 0:
			select {
			case <-l.wake:
			case <-ctx.Done():
			}
		case taken[0].flushed != nil:
			// The peer ends the stream once it has read to the end of it.
			_ = stream.CloseSend()
			<-ctx.Done()
			close(taken[0].flushed)
		case l.write(stream, taken) != nil:
			return
		}
	}
}

// write sends payloads in batches of bounded size, splitting those that are larger.
func (l *link) write(stream remote.Remoting_ReceiveClient, payloads []outgoing) error {
	batch, size := &remote.MessageBatch{}, 0
	for i, o := range payloads {
		for rest, last := o.payload, false; !last; {
			piece := rest[:min(len(rest), batchLimit)]
			rest, last = rest[len(piece):], len(piece) == len(rest)
			data, typeName, err := remote.Serialize(wrapperspb.Bytes(piece), remote.DefaultSerializerID)
			if err != nil {
				return err
			}
			if n := len(batch.Targets); n == 0 || batch.Targets[n-1].Id != o.name {
				batch.Targets = append(batch.Targets, actor.NewPID(l.address, o.name))
				batch.TypeNames = []string{typeName}
				size += len(l.address) + len(o.name)
			}
			envelope := &remote.MessageEnvelope{MessageData: data, Target: int32(len(batch.Targets) - 1)}
			if !last {
				envelope.MessageHeader = more
			}
			batch.Envelopes = append(batch.Envelopes, envelope)
			if size += len(data) + queueOverhead; size < batchLimit && (!last || i < len(payloads)-1) {
				continue
			}
			message := &remote.RemoteMessage{MessageType: &remote.RemoteMessage_MessageBatch{MessageBatch: batch}}
			if err := stream.Send(message); err != nil {
				return err
			}
			batch, size = &remote.MessageBatch{}, 0
		}
	}
	return nil
}
