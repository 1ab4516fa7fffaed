// Package meta attaches typed data to an object, such as an entity or a block, without changing the object's type.
//
// A [Registry] serves one type of parent. [Register] and [RegisterPersistent] add a [Key] to it, with a default.
// Each parent has a [Store], an array indexed by key, which the key reads and writes:
//
//	var XP = meta.RegisterPersistent(registry, "xp", codec.Long, func(*Player) int64 { return 0 })
//
//	*XP.Get(&player.Meta, player) += 10
//
// Registering never panics: a key with a mistake, such as a name that is taken, says so in [Key.Err].
//
// A key's [Lifetime] says how far its values go. The registry encodes a store by name, never by id, so builds that
// register in different orders understand each other. Names that a build does not know are carried untouched.
package meta
