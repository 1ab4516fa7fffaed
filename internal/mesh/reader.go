package mesh

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/asynkron/protoactor-go/remote"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protowire"
)

// reader is the receiving end of every peer's link.
type reader struct {
	remote.UnimplementedRemotingServer
	mesh *Mesh
}

// Receive serves one peer until its stream ends. A payload that the end cuts short is dropped whole.
func (r *reader) Receive(stream remote.Remoting_ReceiveServer) error {
	from, err := r.handshake(stream)
	if err != nil {
		return err
	}
	var pieces [][]byte
	for {
		message, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		batch := message.GetMessageBatch()
		for _, envelope := range batch.GetEnvelopes() {
			piece, ok := unwrap(envelope.GetMessageData())
			target := int(envelope.GetTarget())
			if target < 0 || target >= len(batch.Targets) || !ok {
				return status.Error(codes.InvalidArgument, "malformed envelope")
			}
			if envelope.GetMessageHeader().GetHeaderData()[moreHeader] != "" {
				pieces = append(pieces, piece)
				continue
			}
			if pieces != nil {
				piece, pieces = bytes.Join(append(pieces, piece), nil), nil
			}
			r.mesh.deliver(from, batch.Targets[target].GetId(), piece)
		}
	}
}

// unwrap returns the bytes in an encoded BytesValue, without the copy that unmarshalling would make.
func unwrap(data []byte) (value []byte, ok bool) {
	if len(data) == 0 {
		return nil, true
	}
	const tag = 1<<3 | byte(protowire.BytesType)
	value, size := protowire.ConsumeBytes(data[1:])
	return value, data[0] == tag && size == len(data)-1
}

// handshake answers a peer's handshake, and returns its address.
func (r *reader) handshake(stream remote.Remoting_ReceiveServer) (string, error) {
	first, err := stream.Recv()
	if err != nil {
		return "", err
	}
	from := first.GetConnectRequest().GetServerConnection().GetAddress()
	said := func(key string) string {
		return strings.Join(metadata.ValueFromIncomingContext(stream.Context(), key), ",")
	}
	if version := said(versionKey); version != strconv.Itoa(Version) {
		err = fmt.Errorf("%.80s speaks wire version %.20q, and %s version %d", from, version, r.mesh.address, Version)
	} else if cluster := said(clusterKey); cluster != r.mesh.config.Cluster {
		err = fmt.Errorf("%.80s is in cluster %.80q, and %s in %q",
			from, cluster, r.mesh.address, r.mesh.config.Cluster)
	}
	if err != nil {
		r.mesh.complaints.warn("refused a node", from, err)
		return "", status.Error(codes.FailedPrecondition, err.Error())
	}
	answer := &remote.ConnectResponse{MemberId: r.mesh.system.ID}
	return from, stream.Send(&remote.RemoteMessage{
		MessageType: &remote.RemoteMessage_ConnectResponse{ConnectResponse: answer},
	})
}
