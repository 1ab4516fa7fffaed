// The worldmesh SDK for browsers. It speaks version 1 of the protocol in docs/protocol.md.

export { Blocks, CHUNK_WIDTH } from "./blocks.js";
export { ClosedError, REFUSED } from "./link.js";
export { Player } from "./player.js";
export { randomSecret } from "./protocol.js";
export { Watcher } from "./watcher.js";

/** @typedef {import("./blocks.js").Cell} Cell */
/** @typedef {import("./blocks.js").Chunk} Chunk */
/** @typedef {import("./link.js").State} State */
/** @typedef {import("./player.js").PlayerOptions} PlayerOptions */
/** @typedef {import("./protocol.js").Rectangle} Rectangle */
/** @typedef {import("./protocol.js").Welcome} Welcome */
/** @typedef {import("./view.js").Entity} Entity */
/** @typedef {import("./watcher.js").Density} Density */
/** @typedef {import("./watcher.js").Followed} Followed */
/** @typedef {import("./watcher.js").Marker} Marker */
