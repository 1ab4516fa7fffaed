// Package world is what a game is written in. A game is a set of plugins, and reads as if the world were one process:
// it never names a region or a node, takes no lock, and marks nothing as changed.
//
// # A plugin
//
// Declare handles at package level, with [ecs.Define], [DefineMessage] and the like, and list them in a [Plugin]:
// its components, its meta keys, and its parts. Those are:
//
//   - a [System], which runs every tick, over one [Entity] at a time or over a [Batch];
//   - a [Handler] of a [Message] or a [Signal], or of the answer to a [Question];
//   - a [Hook] on entities and components that come and go, or a listener for an [Event];
//   - [Settings] from the world file, and [Populate] to fill a world from code;
//   - [Links] between entities, and a [LinkView] to read across them;
//   - a [Field] of numbers over the map, a [FieldSystem] that changes it, and a [Take] from it;
//   - a [Lattice], for entities that stand one to a cell;
//   - [RandomOrder], which settles contests fairly;
//   - [Visible] and [Private], which say what players are sent;
//   - world-wide state: [Shared], a [Change] to it, a [Figure] and a [Ranking];
//   - a [Service], to reach what is outside the game;
//   - in a game that has [Players]: [OnLogin], [OnJoin], [Message.Input], a [Command] and an [Output].
//     [Groups], [SeenBy] and [Secrets] say who sees what, and [Kick] and [Ban] who stays.
//
// # The rules
//
// They are what makes the result the same however the world is cut.
//
//   - Change only the entity that is being visited: [Get], [Put], [Remove], [Meta], [Entity.Despawn], [Entity.Attach].
//   - Change any other by message: [Message.Send], [SendPut], [SendRemove], [SendDespawn]. It is handled next tick.
//   - Look at others through a [View], within the world's Reach. Ask those further off, with [Where] or [DefineCopy].
//   - Find one that you have never met by its name: [NameType], [World.RefOf].
//   - Take chance from [Entity.Rand], and time from [Entity.Now] and [Message.After].
//   - Keep an entity's Ref, never the Entity. Keep no state in package variables, and let no map's order show.
//
// Package worldtest runs a game in a test.
package world
