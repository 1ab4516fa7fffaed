package world

import (
	"errors"
	"fmt"
	"strings"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/internal/base/suggest"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// MaxLineBytes is the longest command or line of chat.
const MaxLineBytes = 512

// The names of the inputs that carry a command and a line of chat, each as a JSON string.
const (
	CommandInput = "world.Command"
	ChatInput    = "world.Chat"
)

var (
	lineCodec = codec.String.With(codec.Check(func(line string) error {
		if strings.TrimSpace(line) == "" || len(line) > MaxLineBytes || !plainText(line) {
			return fmt.Errorf("must be one line of text, of 1 to %d bytes", MaxLineBytes)
		}
		return nil
	}))
	commandInput = DefineMessage(CommandInput, lineCodec)
	chatInput    = DefineMessage(ChatInput, lineCodec)
)

// Command is something that players can type after a slash. It is a [Part].
type Command struct {
	// Name is unique in the game, in any letter case.
	Name string
	// Usage describes the arguments, and Summary the effect, for /help.
	Usage, Summary string
	// Role is what a player needs in order to use the command, or empty if anybody may.
	Role string
	// Sees lists the views through which Run looks at other entities.
	Sees []*View
	// Run is called on the player's entity, exactly once. An error is shown to the player, and undoes nothing, so check
	// before changing. [ErrUsage] shows the command's usage.
	Run func(Call) error
}

// ErrUsage is the error of a [Command] whose arguments are wrong.
var ErrUsage = errors.New("wrong arguments")

// Call is one use of a [Command]. As an [Entity] it is the player, and replies with [Entity.Tell].
type Call struct {
	Entity
	Player PlayerRef
	// Text is what follows the command's name, and Args is that split at spaces.
	Text string
	Args []string
}

func (c Command) register(r *registrar) {
	c.Name = strings.ToLower(c.Name)
	if c.Run == nil {
		r.refuse("command %q must have Run", c.Name)
	} else if r.claim("command", c.Name, &c) {
		r.watch(connected, c.Sees)
	}
}

func (c *Command) synopsis() string { return strings.TrimSpace("/" + c.Name + " " + c.Usage) }

// commandsFor returns the names of the commands that a player may use.
func (g *Game) commandsFor(player *PlayerRef) (names []string) {
	for _, name := range g.namesOf("command") {
		if c, _ := declared[*Command](g, "command", name); player.May(c.Role) {
			names = append(names, name)
		}
	}
	return names
}

func dispatch(e Entity, line string) {
	game, player := e.World().game, Get(e, PlayerRefType)
	name, text, _ := strings.Cut(strings.TrimPrefix(strings.TrimSpace(line), "/"), " ")
	c, ok := declared[*Command](game, "command", strings.ToLower(name))
	if !ok {
		e.Tell("There is no command %.64q%s. Try /help.", name, suggest.Hint(name, game.commandsFor(player)))
		return
	}
	if !player.May(c.Role) {
		e.Tell("/%s needs the role %q.", c.Name, c.Role)
		return
	}
	switch err := c.call(Call{e, *player, strings.TrimSpace(text), strings.Fields(text)}); {
	case errors.Is(err, ErrUsage):
		e.Tell("Usage: %s", c.synopsis())
	case err != nil:
		e.Tell("/%s: %v", c.Name, err)
	}
}

// call runs the command. A panic goes on to the guard of the input's handler, and is reported as the command's own.
func (c *Command) call(call Call) error {
	w, returned := call.worker, false
	defer func() {
		if !returned {
			owner := w.world.game.names[[2]string{"command", c.Name}].plugin
			w.faults.culprit = fmt.Sprintf("command %q of plugin %q", c.Name, owner)
		}
	}()
	w.allow(c.Sees)
	err := c.Run(call)
	returned = true
	return err
}

var helpCommand = Command{Name: "help", Summary: "lists the commands that you may use", Run: func(call Call) error {
	game := call.World().game
	for _, name := range game.commandsFor(&call.Player) {
		c, _ := declared[*Command](game, "command", name)
		if c.Summary == "" {
			call.Tell("%s", c.synopsis())
		} else {
			call.Tell("%s: %s", c.synopsis(), c.Summary)
		}
	}
	return nil
}}

// ChatLine is what a player is about to say to everybody in their world.
type ChatLine struct {
	// Text may be changed. If it is emptied, nothing is said.
	Text string
}

// Chatting happens to a player who has typed something other than a command.
var Chatting = DefineEvent[ChatLine]("Chatting")

func chat(e Entity, text string) {
	if line := Chatting.Emit(e, ChatLine{text}); line.Text != "" {
		e.worker.out.notify(wire.Notice{Kind: wire.Chat, From: Get(e, PlayerRefType).Username, Text: line.Text})
	}
}
