// Package worldtest tests a game in memory. It needs no server, starts in milliseconds, and runs the same protocol as a
// served cluster, on three simulated nodes and in virtual time. A test gives the same result every time.
//
//	func TestPoisonWearsOff(t *testing.T) {
//		w := worldtest.New(t, `{"Name": "test"}`, combat.Plugin, poison.Plugin, progress.Plugin)
//		victim := w.Spawn(worldtest.At(0, 0, 0), poison.PoisonType.With(poison.PoisonType.Default()))
//		w.Step(400)
//		if worldtest.Has(w, victim, poison.PoisonType) {
//			t.Error("the poison is still there")
//		}
//	}
//
// # By task
//
//   - Make a world: [New] from a world file's text, [Load] from its path.
//   - Have several: [World.Add], [World.In], [World.WorldOf], [World.Teleport], [World.MakeInstance], [World.Delete].
//   - Pass time: [World.Step] runs exact ticks, as "run" does. [World.Run] runs in real time, as "serve" does.
//   - Look: [Get], [Has], [Meta], [Shared], [Field], [World.Refs], [World.Entity], [World.Block], [World.Figure].
//   - Change: [World.Spawn], [World.Despawn], [Put], [Remove], [PutMeta], [Send], [World.PutBlock].
//   - Play: [World.Join], [World.TryJoin], [Player.Command], [Player.StartCommand], [Input].
//   - See what a player does: [Player.Told], [Received], [Player.Sees], [Seen], [Player.Closed].
//   - Stand in for a service: [Reply].
//   - Break things: [World.Crash], [World.Restart], [World.Upgrade], [World.UpgradeNode].
//   - Check that the cut does not show: [World.CheckCuts].
//
// # Messages
//
// A message that a tick sends is handled in the next, so after a Step some may be on their way. Looking leaves them so.
// A change is made as the HTTP API makes one in a paused world: it returns once all messages have been handled, those
// that were on their way and those that it caused. [World.Settle] does only that.
//
// # Failures
//
// Whatever goes wrong fails the test at once: a mistake in a plugin or the world file, a panic in game code, a refused
// change, or a look at what is not there. So does ending with a dead letter that [World.TakeDeadLetters] has not taken.
package worldtest
