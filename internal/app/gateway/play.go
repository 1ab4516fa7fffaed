package gateway

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/coder/websocket"
	"github.com/zeebo/xxh3"

	"github.com/worldmesh/worldmesh/actors"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/internal/wire/protocol"
	"github.com/worldmesh/worldmesh/world"
)

const (
	// requestTime is how long a login, a logout or a durable send may take. It is less than a client waits in silence.
	requestTime = 8 * time.Second
	// A player may make sendRate durable sends a second past a burst of maxSends, and have that many waiting.
	sendRate = 10
	maxSends = 32
	maxKey   = 64
)

// player is the reading side of a player's connection.
type player struct {
	hub        *hub
	conn       *conn
	session    *actors.Session
	viewer     *viewer
	allowed    *allowances
	dialect    dialect
	standpoint standpoint

	mu sync.Mutex
	// sends holds the durable sends that are not done. While there are any, a goroutine works on the first.
	sends   []*protocol.Request
	sending sync.WaitGroup
	// welcomed is set once the Welcome is queued. Until then early holds what the game has said.
	welcomed bool
	early    []wire.Notice
	// leaving is set once the player has asked to, so that the notice of their logout closes nothing.
	leaving bool
}

func (g *Gateway) play(h *hub, c *conn, hello *protocol.Hello) {
	login, err := g.identify(h.life, hello)
	if errors.Is(err, errNoKeys) {
		c.close(websocket.StatusTryAgainLater, "%v", err)
		return
	} else if err != nil {
		c.close(protocol.CloseUnauthorized, "%v", err)
		return
	}
	p := &player{hub: h, conn: c, allowed: &g.sends}
	if hello.Version > 1 {
		p.dialect = dialect{h.words, slices.Contains(hello.Compression, protocol.Deflate)}
	}
	if !p.join(login) {
		return
	}
	defer p.session.Abandon()
	g.players.Add(1)
	defer g.players.Add(-1)
	p.viewer = h.addViewer(p)
	defer h.removeViewer(p.viewer)
	if p.listen() {
		p.leave()
	}
}

// identify returns who a client has proved to be.
func (g *Gateway) identify(ctx context.Context, hello *protocol.Hello) (login actors.Login, err error) {
	admin := hello.Admin != nil
	switch {
	case admin && !g.config.IsAdmin(*hello.Admin):
		err = errNotAdmin
	case hello.Token != "":
		login, err = g.verify(ctx, hello.Token)
	case g.config.Guests || admin:
		login, err = guestLogin(hello.Guest, hello.Name)
	default:
		err = errors.New("this server takes no guests: a player needs a token")
	}
	if login.World, login.Language = hello.World, hello.Language; admin {
		login.Roles = append(login.Roles, world.Admin)
	}
	return login, err
}

func (p *player) join(login actors.Login) bool {
	node := p.hub.node
	switch start := node.World(login.World); {
	case login.World != "" && start == nil:
		p.conn.close(protocol.CloseUnauthorized, "there is no world %.64q", login.World)
		return false
	case start != nil && start.Template() != "": // It is for the game to let a player in. One who left there returns.
		login.World = ""
	}
	ctx, cancel := context.WithTimeout(p.hub.life, requestTime)
	defer cancel()
	var err error
	if p.session, err = node.Join(ctx, login, p.notify); temporary(err) {
		p.conn.close(websocket.StatusTryAgainLater, "%v", err)
		return false
	} else if err != nil {
		p.conn.close(protocol.CloseUnauthorized, "%v", err)
		return false
	}
	welcome := p.hub.welcome(func(w *world.World) bool { return w.ID() == p.session.Region().World })
	welcome.ID, welcome.UUID, welcome.Name = p.session.NetworkID, p.session.Ref.String(), p.session.Username
	welcome.ViewChunks, welcome.Inputs = p.hub.viewChunks, node.Game().Inputs()
	if words := p.dialect.words; words != nil {
		welcome.Version, welcome.Outputs, welcome.Names = 2, node.Game().Outputs(), words.Names
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.conn.sendJSON(welcome)
	for _, notice := range p.early {
		p.forward(notice)
	}
	p.welcomed, p.early = true, nil
	return true
}

func causeOf(err error) wire.Cause {
	if refusal, ok := errors.AsType[*wire.Refusal](err); ok {
		return refusal.Cause
	}
	return wire.Unavailable
}

func temporary(err error) bool { return err != nil && causeOf(err) == wire.Unavailable }

func (p *player) notify(notice wire.Notice) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.welcomed {
		p.forward(notice)
	} else if notice.Kind != wire.Chat {
		p.early = append(p.early, notice)
	}
}

func (p *player) forward(notice wire.Notice) {
	switch notice.Kind {
	case wire.Said:
		p.conn.sendJSON(protocol.Notice{Type: protocol.TypeSaid, Text: notice.Text})
	case wire.Chat:
		p.conn.sendJSON(protocol.Notice{Type: protocol.TypeChat, From: notice.From, Text: notice.Text})
	case wire.Sent:
		p.sendOutput(notice)
	case wire.TakenOver:
		p.conn.close(protocol.CloseTakenOver, "the player has logged in again elsewhere")
	case wire.LoggedOut:
		if !p.leaving {
			p.conn.close(protocol.CloseLoggedOut, "%s", notice.Text)
		}
	}
}

// listen handles the client's frames until the connection ends, and reports whether the player meant to leave.
func (p *player) listen() (leaving bool) {
	for {
		request := new(protocol.Request)
		if err := p.conn.read(request); err != nil {
			code := websocket.CloseStatus(err)
			return !p.conn.closing() && (code == websocket.StatusNormalClosure || code == websocket.StatusGoingAway)
		}
		switch request.Type {
		case protocol.TypeInput:
			if !p.input(request) {
				return false
			}
		case protocol.TypeSend, protocol.TypeCommand, protocol.TypeChat:
			if err := p.enqueue(request); err != nil {
				p.answer(request, err)
			}
		case protocol.TypeLeave:
			return true
		default:
			if !p.refuse(request, fmt.Errorf("a player sends no frame of type %.32q", request.Type)) {
				return false
			}
		}
	}
}

// refuse turns down a frame that has no Done, and reports whether the connection goes on, as it does in version 2.
func (p *player) refuse(request *protocol.Request, why error) bool {
	if p.dialect.words == nil {
		p.conn.close(protocol.CloseMalformed, "%v", why)
		return false
	}
	p.conn.sendJSON(protocol.Notice{
		Type: protocol.TypeRefused, ID: request.ID, Sequence: request.Sequence, Error: why.Error(),
	})
	return true
}

// input reports whether the connection goes on.
func (p *player) input(request *protocol.Request) bool {
	if request.Sequence <= p.viewer.offered.Load() || request.Sequence >= 1<<53 {
		p.conn.close(protocol.CloseMalformed, "an input's Sequence must be above 0 and the last one, and below 2^53")
		return false
	}
	p.viewer.offered.Store(request.Sequence)
	typed := request.Name == world.ChatInput || request.Name == world.CommandInput
	if typed && !p.allowed.spend(p.session.Ref) {
		return true // An input has no reply, and may be lost.
	}
	err := p.session.Input(request.Sequence, request.Name, request.Value)
	return err == nil || p.refuse(request, err)
}

func (p *player) enqueue(request *protocol.Request) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case len(request.Key) > maxKey:
		return wire.Refuse(wire.TooLarge, "a Key has at most %d bytes", maxKey)
	case len(p.sends) >= maxSends || !p.allowed.spend(p.session.Ref):
		return wire.Refuse(wire.Unavailable, "a player may send %d a second, and have %d waiting", sendRate, maxSends)
	}
	if p.sends = append(p.sends, request); len(p.sends) == 1 {
		p.sending.Go(func() { p.work(request) })
	}
	return nil
}

// work carries out durable sends in order, until none waits.
func (p *player) work(request *protocol.Request) {
	for request != nil {
		p.answer(request, p.carryOut(request))
		p.mu.Lock()
		if p.sends, request = p.sends[1:], nil; len(p.sends) > 0 {
			request = p.sends[0]
		}
		p.mu.Unlock()
	}
}

func (p *player) carryOut(r *protocol.Request) error {
	ctx, cancel := context.WithTimeout(p.hub.life, requestTime)
	defer cancel()
	content := r.Type + "\x00" + r.Name + "\x00" + r.Text + string(r.Value)
	once := actors.Once{Key: r.Key, Print: xxh3.HashString(content)}
	switch r.Type {
	case protocol.TypeCommand:
		return p.session.Command(ctx, once, r.Text)
	case protocol.TypeChat:
		return p.session.Chat(ctx, once, r.Text)
	}
	return p.session.Send(ctx, once, r.Name, r.Value)
}

func (p *player) answer(request *protocol.Request, err error) {
	done := protocol.Notice{Type: protocol.TypeDone, ID: request.ID, Retry: temporary(err)}
	if err != nil {
		done.Error = err.Error()
	}
	p.conn.sendJSON(done)
}

func (p *player) leave() {
	p.sending.Wait()
	p.mu.Lock()
	p.leaving = true
	p.mu.Unlock()
	ctx, cancel := context.WithTimeout(p.hub.life, requestTime)
	defer cancel()
	if err := p.session.Leave(ctx); err != nil {
		p.conn.close(websocket.StatusTryAgainLater, "the logout may have to wait for the grace period: %v", err)
		return
	}
	p.conn.close(websocket.StatusNormalClosure, "the player has left")
}
