// Package game holds the stock plugins, one in each package below it. They use the public API alone, and are meant to
// be read and copied. Start with poison, then combat for messages, and flock for neighbours.
//
//   - Entities: motion, combat, poison, progress, trade and flock.
//   - Blocks: life, and physics for entities among them.
//   - Mobs only where there are players: activity and spawner.
//   - Fields: field, whose systems go in a plugin of your own.
//   - Players: player, interaction, item, shop, moderation and instance. They need world.Players.
package game
