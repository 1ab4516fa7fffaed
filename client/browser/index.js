// The worldmesh SDK for browsers and Node.js. docs/game/clients.md describes it, and docs/reference/protocol.md what it speaks.

export { Blocks, CHUNK_WIDTH } from "./blocks.js";
export { blockColour } from "./colours.js";
export { ClosedError, REFUSED } from "./link.js";
export { Player } from "./player.js";
export { randomSecret } from "./protocol.js";
export { Walker } from "./walker.js";
export { Watcher } from "./watcher.js";

/** @typedef {import("./blocks.js").Cell} Cell */
/** @typedef {import("./blocks.js").Chunk} Chunk */
/** @typedef {import("./link.js").State} State */
/** @typedef {import("./player.js").PlayerOptions} PlayerOptions */
/** @typedef {import("./protocol.js").Rectangle} Rectangle */
/** @typedef {import("./protocol.js").Welcome} Welcome */
/** @typedef {import("./protocol.js").World} World */
/** @typedef {import("./protocol.js").Game} Game */
/** @typedef {import("./blocks.js").Hit} Hit */
/** @typedef {import("./interpolation.js").Pose} Pose */
/** @typedef {import("./space.js").Vector} Vector */
/** @typedef {import("./walker.js").Controls} Controls */
/**
 * @template {Game} [G=import("./protocol.js").AnyGame]
 * @typedef {import("./view.js").Entity<G>} Entity
 */
/**
 * @template {Game} [G=import("./protocol.js").AnyGame]
 * @typedef {import("./view.js").View<G>} View
 */
/** @typedef {import("./watcher.js").Density} Density */
/** @typedef {import("./watcher.js").Followed} Followed */
/** @typedef {import("./watcher.js").Marker} Marker */
