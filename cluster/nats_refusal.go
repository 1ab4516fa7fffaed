package cluster

import (
	"crypto/tls"
	"errors"
	"net"
	"slices"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// The codes with which JetStream declines a bucket or a write for want of room.
const (
	codeAccountFull    jetstream.ErrorCode = 10002
	codeNoPeers        jetstream.ErrorCode = 10005
	codeNoResources    jetstream.ErrorCode = 10023
	codeTooManyStreams jetstream.ErrorCode = 10027
	codeNoMemory       jetstream.ErrorCode = 10028
	codeNoDisk         jetstream.ErrorCode = 10047
	codeStoreFailed    jetstream.ErrorCode = 10077
	codeNoTier         jetstream.ErrorCode = 10120
	codeStreamTooLarge jetstream.ErrorCode = 10122
)

// refusesConnection tells an answer of "no" from no answer.
func refusesConnection(err error) bool {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	// This is how crypto/tls reports an alert, such as the one for a missing client certificate.
	op, ok := errors.AsType[*net.OpError](err)
	alerted := ok && op.Op == "remote error"
	// What a server says while connecting comes back as text.
	return untrusted || notTLS || alerted || errors.Is(err, nats.ErrSecureConnWanted) ||
		errors.Is(err, nats.ErrMixingWebsocketSchemes) || errors.Is(err, nats.ErrNkeysNotSupported) ||
		mentions(err, nats.AUTHORIZATION_ERR, "authentication expired", "authentication revoked",
			"maximum control line exceeded")
}

// lacksRoom reports whether JetStream declined what it might hold with fewer replicas or in other storage.
func lacksRoom(err error) bool {
	return hasCode(err, codeAccountFull, codeNoPeers, codeNoResources, codeNoMemory, codeNoDisk, codeNoTier,
		codeStreamTooLarge)
}

// refusesBucket reports whether only a change to NATS's settings would let a bucket be used.
func refusesBucket(nc *nats.Conn, err error) bool {
	switch {
	case hasCode(err, codeNoPeers):
		return mentions(err, "insufficient") && !mentions(err, "offline")
	case errors.Is(err, nats.ErrNoResponders), errors.Is(err, jetstream.ErrJetStreamNotEnabled):
		// In a NATS cluster, the servers that have JetStream may be still to come.
		return nc.IsConnected() && nc.ConnectedClusterName() == ""
	}
	return lacksRoom(err) || hasCode(err, codeTooManyStreams, codeStoreFailed) ||
		errors.Is(err, jetstream.ErrJetStreamNotEnabledForAccount)
}

// deniedSubject returns the connection's last error, if that denies it a subject that holds one of some names.
// NATS drops such a request or subscription, so that whoever made it sees only silence.
func deniedSubject(nc *nats.Conn, names ...string) error {
	err := nc.LastError()
	if errors.Is(err, nats.ErrMaxSubscriptionsExceeded) ||
		errors.Is(err, nats.ErrPermissionViolation) && mentions(err, names...) {
		return err
	}
	return nil
}

func hasCode(err error, codes ...jetstream.ErrorCode) bool {
	api, ok := errors.AsType[*jetstream.APIError](err)
	return ok && slices.Contains(codes, api.ErrorCode)
}

func mentions(err error, phrases ...string) bool {
	text := strings.ToLower(err.Error())
	return slices.ContainsFunc(phrases, func(p string) bool { return strings.Contains(text, strings.ToLower(p)) })
}
