// Package gateway serves the WebSocket routes: /v1/play for players and /v1/watch for admins. docs/protocol.md
// describes what they speak.
//
// A hub holds the connections of one node. It subscribes to the feeds of the regions that they look into, and merges
// those into a scene for each world, where an entity has one place whichever regions speak of it. Up to twenty times
// a second it makes a frame: each chunk encodes its changes once, and each player is sent the pieces of the chunks
// around them. Nothing that a hub does waits for a client.
package gateway
