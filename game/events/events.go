// Package events publishes a game's events to a NATS JetStream stream, for analytics, audits and whatever else follows
// the game from outside. It shows [world.Service].
//
// An event is published once its cause is durable, and again until the stream has it. The call's key is the message's
// Nats-Msg-Id, so the stream keeps one copy. Events are not published in any order.
package events

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/world"
)

// urlVariable is the environment variable that says where a [Stream] with no URL is.
const urlVariable = "WORLDMESH_EVENTS_NATS"

// Stream is where events go. It connects at the first, and must not be changed or copied after that.
//
// If there is no such stream, it makes one that is kept in files for a week, and knows a repeat for ten minutes. For
// anything else, such as replicas, make it beforehand with the subjects NAME.>.
type Stream struct {
	// Name is the stream's, and the start of its subjects.
	Name string
	// URL is that of NATS, with any credentials. The default is in the environment, as WORLDMESH_EVENTS_NATS.
	URL string

	mu sync.Mutex
	js jetstream.JetStream
}

// Define returns a kind of event, whose Call publishes one as JSON under the subject STREAM.name. An event waits about
// a day for a stream that is down. It is a [world.Part].
func Define[T any](stream *Stream, name string, c codec.Codec[T]) *world.Service[T, struct{}] {
	publish := func(ctx context.Context, key string, event T) (struct{}, error) {
		return struct{}{}, stream.publish(ctx, name, key, c.AppendJSON(nil, &event, nil))
	}
	return world.DefineService(name, c, world.Empty, publish).With(world.ServiceLimits{Attempts: 4000, InFlight: 256})
}

func (s *Stream) publish(ctx context.Context, name, key string, json []byte) error {
	js, err := s.connect()
	if err != nil {
		return err
	}
	send := func() error {
		_, err := js.Publish(ctx, s.Name+"."+name, json,
			jetstream.WithMsgID(key), jetstream.WithExpectStream(s.Name), jetstream.WithRetryAttempts(0))
		return err
	}
	if err = send(); errors.Is(err, jetstream.ErrNoStreamResponse) {
		_, err = js.CreateStream(ctx, jetstream.StreamConfig{
			Name: s.Name, Subjects: []string{s.Name + ".>"}, MaxAge: 7 * 24 * time.Hour, Duplicates: 10 * time.Minute,
		})
		if err == nil {
			err = send()
		}
	}
	if errors.Is(err, nats.ErrMaxPayload) || errors.Is(err, nats.ErrBadSubject) {
		return world.Final(err)
	}
	return err
}

func (s *Stream) connect() (_ jetstream.JetStream, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.js != nil && !s.js.Conn().IsClosed() {
		return s.js, nil
	}
	address := cmp.Or(s.URL, os.Getenv(urlVariable))
	switch {
	case s.Name == "" || strings.ContainsAny(s.Name, " \t\r\n.*>/\\"):
		return nil, world.Final(fmt.Errorf("the name of a stream must be one word, got %q", s.Name))
	case address == "":
		return nil, world.Final(fmt.Errorf("stream %s has no URL; give it one, or set %s", s.Name, urlVariable))
	}
	// While it is not connected, an attempt fails at once, and is not kept in a buffer.
	conn, err := nats.Connect(address, nats.Name("worldmesh events"), nats.MaxReconnects(-1), nats.ReconnectBufSize(-1))
	if _, malformed := errors.AsType[*url.Error](err); malformed { // Its text would show the credentials.
		return nil, world.Final(fmt.Errorf("the URL of stream %s is malformed", s.Name))
	} else if err != nil {
		return nil, fmt.Errorf("connecting to stream %s: %w", s.Name, err)
	}
	s.js, err = jetstream.New(conn)
	return s.js, err
}

// Close ends the stream's connection, if it has one. A game need not call it.
func (s *Stream) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.js != nil {
		s.js.Conn().Close()
	}
}
