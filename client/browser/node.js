// What Node.js imports in place of index.js. Before version 22 it has no WebSocket of its own.

import { sockets } from "./link.js";

// @ts-expect-error: the checks have no types for Node.js's packages.
sockets.WebSocket ??= (await import("ws")).WebSocket;

export * from "./index.js";
