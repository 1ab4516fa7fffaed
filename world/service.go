package world

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/patch/door"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// Service is the way for game code to reach the outside, such as a payment provider, without holding up a tick.
//
// A call is saved together with its cause, and only then made. It is repeated, through failures and crashes, until it
// succeeds or is given up, so the function may run more than once for one call. It is given the same key each time, by
// which the outside can tell. The caller gets one [Reply], as a message.
//
// A service is a [Part], and so is a handler of its replies, which registers it too.
type Service[Request, Response any] struct {
	name     string
	request  codec.Codec[Request]
	response codec.Codec[Response]
	do       func(ctx context.Context, key string, request Request) (Response, error)
	limits   ServiceLimits
	reply    *Message[serviceReply[Request, Response]]
}

// ServiceLimits says how hard a [Service] is tried. A field that is zero has its default.
type ServiceLimits struct {
	// Timeout ends the context of one attempt, which has then failed. The default is 10 s.
	Timeout time.Duration
	// Attempts is how many fail before a call is given up. The count starts again when its region changes node. The
	// default is 10.
	Attempts int
	// Backoff is about how long the second attempt waits. Each later one waits twice as long, up to MaxBackoff. The
	// defaults are 250 ms and 30 s.
	Backoff, MaxBackoff time.Duration
	// InFlight is how many attempts one node makes at once. The default is 64.
	InFlight int
}

// Reply is the outcome of a call to a [Service].
type Reply[Request, Response any] struct {
	Request Request
	// Value is zero unless Err is nil.
	Value Response
	// Err has the text of the last attempt's error, if the call was given up. The outside may have acted all the same,
	// as when only its answers were lost.
	Err error
}

// serviceReply is a [Reply] as a message.
type serviceReply[Request, Response any] struct {
	request Request
	value   *Response
	failure string
}

const (
	// maxServiceValue bounds a request and a response, in binary, and maxFailure the text of an error.
	maxServiceValue = 256 << 10
	maxFailure      = 1000
	replySuffix     = ":reply"
)

// DefineService returns a service that do carries out. That runs on a goroutine of its own, beside other calls of it,
// and must use no [Entity]. An error or a panic has it tried again, unless the error is [Final].
func DefineService[Request, Response any](
	name string, request codec.Codec[Request], response codec.Codec[Response],
	do func(ctx context.Context, key string, request Request) (Response, error),
) *Service[Request, Response] {
	type reply = serviceReply[Request, Response]
	return &Service[Request, Response]{
		name: name, request: request, response: response, do: do,
		reply: DefineMessage(name+replySuffix, codec.Builder(reply{request: request.Default()},
			codec.Field("Request", request, func(r *reply) *Request { return &r.request }),
			codec.Field("Value", codec.Optional(response), func(r *reply) **Response { return &r.value }),
			codec.Field("Error", codec.String, func(r *reply) *string { return &r.failure }),
		)),
	}
}

// Final marks the error of a [Service] as one that another attempt would not mend, such as a request that is malformed.
// It returns nil for nil.
func Final(err error) error {
	if err == nil {
		return nil
	}
	return door.Final{Err: err}
}

// With sets the service's limits, and returns it. Call it where the service is defined.
func (s *Service[Request, Response]) With(limits ServiceLimits) *Service[Request, Response] {
	s.limits = limits
	return s
}

// Name returns the name that the service was defined with.
func (s *Service[Request, Response]) Name() string { return s.name }

// Call calls the service for the entity that is being visited.
func (s *Service[Request, Response]) Call(e Entity, request Request) {
	w := e.live()
	game, pending := w.world.game, &w.patch.calls
	route := game.messages[s.reply.name]
	if route == nil || route.kind != messageKind(s.reply) {
		panic(fmt.Sprintf("world: service %q is not registered; add it to a plugin's Parts, %s", s.name, orItsPlugin))
	}
	from := e.stamp()
	call := wire.Call{
		Service: s.name, From: from.from, Tick: from.tick, Sequence: from.sequence, Replies: len(route.handlers) > 0,
		Request: s.request.AppendBinary(nil, &request, nil),
	}
	if err := checkServiceValue(s.request, call.Request); err != nil {
		panic(fmt.Sprintf("world: a request to service %q %v", s.name, err))
	}
	if err := pending.room(s.name); err != nil {
		w.faults.reportSparingly(fmt.Sprintf("service %q", s.name), func() string { return "failed: " + err.Error() })
		w.out.sendReply(&call, s.encodeReply(request, nil, err))
		return
	}
	call.Key = w.world.seed.Derive(call.From, uint64(call.Tick), call.Sequence, xxh3.Hash(call.Request),
		xxh3.HashString(s.name)).Ref()
	to := region.Home(0) // In lockstep one region makes all calls, so that their order owes nothing to the cut.
	if pending.durable {
		to = pending.id
	}
	w.out.send(wire.Parcel{Kind: wire.Write, To: w.world.key(to), Body: call.Encode()})
}

// checkServiceValue refuses a request or a response that could not be a part of a reply.
func checkServiceValue[T any](c codec.Codec[T], binary []byte) error {
	if len(binary) > maxServiceValue {
		return fmt.Errorf("takes %d bytes, and the limit is %d", len(binary), maxServiceValue)
	}
	if err := readable(c, binary); err != nil {
		return fmt.Errorf("cannot be read: %w", err)
	}
	return nil
}

// Replied returns a part that calls handle, on the caller, with the reply to each call. It waits for a player who is
// offline. If the caller is gone, or matches no such handler's query, it is kept as a dead letter.
func (s *Service[Request, Response]) Replied(query ecs.Query, handle func(Entity, Reply[Request, Response])) Handler {
	h := s.reply.Handle(query, func(e Entity, _ ecs.Ref, m serviceReply[Request, Response]) {
		if m.value == nil {
			handle(e, Reply[Request, Response]{Request: m.request, Err: errors.New(m.failure)})
		} else {
			handle(e, Reply[Request, Response]{Request: m.request, Value: *m.value})
		}
	})
	h.brings = func(r *registrar) {
		r.calls("the handler of", s.reply.name, handle != nil)
		s.register(r)
		// Having this is what makes a message a dead letter. Nothing can return to the outside.
		s.reply.Returned(func(Entity, ecs.Ref, serviceReply[Request, Response]) {}).register(r)
	}
	return h
}

func (s *Service[Request, Response]) register(r *registrar) {
	if !r.claim("service", s.name, s) {
		return
	}
	r.calls("service", s.name, s.do != nil)
	if l := s.limits; min(l.Timeout, l.Backoff, l.MaxBackoff) < 0 || min(l.Attempts, l.InFlight) < 0 {
		r.refuse("service %q has a limit below zero, in %+v", s.name, l)
	}
	s.reply.register(r)
}

// serviceKind is a [Service] of any types. As a transcoder it is that of its requests.
type serviceKind interface {
	transcoder
	job(*Game, *wire.Call) (door.Job, error)
}

// job returns the work of a call, or why this build cannot do it.
func (g *Game) job(call *wire.Call) (door.Job, error) {
	kind, known := declared[serviceKind](g, "service", call.Service)
	if !known {
		return door.Job{}, fmt.Errorf("this build has no service %.80q", call.Service)
	}
	return kind.job(g, call)
}

func (s *Service[Request, Response]) job(g *Game, call *wire.Call) (door.Job, error) {
	var request Request
	if _, err := s.request.DecodeCurrent(call.Request, &request); err != nil {
		return door.Job{}, fmt.Errorf("this build cannot read a request to service %q: %w", s.name, err)
	}
	l := s.limits
	job := door.Job{Limits: door.Limits{
		Timeout: cmp.Or(l.Timeout, 10*time.Second), Attempts: cmp.Or(l.Attempts, 10), InFlight: cmp.Or(l.InFlight, 64),
		Backoff: cmp.Or(l.Backoff, 250*time.Millisecond), MaxBackoff: cmp.Or(l.MaxBackoff, max(l.Backoff, 30*time.Second)),
	}}
	if _, ok := g.standIns.Load(s.name); ok {
		job.Backoff = 0
	}
	job.Try = func(ctx context.Context) (_ []byte, err error) {
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("it panicked%s: %v", panicSite(), cause)
			}
			if _, final := errors.AsType[door.Final](err); err != nil && !final && !errors.Is(err, door.ErrNoReply) {
				g.warn("service "+s.name, func() string { return fmt.Sprintf("service %q failed: %v", s.name, err) })
			}
		}()
		do := s.do
		if standIn, ok := g.standIns.Load(s.name); ok { // A test may change its answer while a call is pending.
			do = standIn.(func(context.Context, string, Request) (Response, error))
		}
		value, err := do(ctx, call.Key.String(), s.request.Clone(&request))
		if err != nil {
			return nil, err
		}
		if err := cmp.Or(s.response.Validate(&value),
			checkServiceValue(s.response, s.response.AppendBinary(nil, &value, nil))); err != nil {
			return nil, Final(fmt.Errorf("its response is invalid: %w", err))
		}
		return s.encodeReply(request, &value, nil), nil
	}
	job.Fail = func(err error) []byte { return s.encodeReply(request, nil, err) }
	return job, nil
}

func (s *Service[Request, Response]) encodeReply(request Request, value *Response, err error) []byte {
	reply := serviceReply[Request, Response]{request: request, value: value}
	if err != nil {
		reply.failure = strings.ToValidUTF8(fmt.Sprintf("%.*s", maxFailure, err.Error()), "?")
	}
	return s.reply.codec.AppendBinary(nil, &reply, nil)
}

func (s *Service[Request, Response]) schema() codec.Schema    { return s.request.Schema() }
func (s *Service[Request, Response]) readable(b []byte) error { return readable(s.request, b) }
func (s *Service[Request, Response]) toJSON(b []byte) []byte  { return binaryToJSON(s.request, b) }

func (s *Service[Request, Response]) fromJSON(json []byte) ([]byte, error) {
	return binaryFromJSON(s.request, json)
}

// standIn has a test's function take the place of a service's, whose type it must have. It reports whether there is
// such a service.
func (g *Game) standIn(service string, do any) bool {
	g.standIns.Store(service, do)
	_, known := declared[serviceKind](g, "service", service)
	return known
}
