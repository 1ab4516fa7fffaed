// Package gateway serves the WebSocket routes: /v1/play for players and /v1/watch for admins. docs/reference/protocol.md
// describes what they speak.
//
// A hub holds the connections of one node. It subscribes to the feeds of the regions that they look into, and merges
// those into a scene for each world, where an entity has one place whichever regions report it. Each player has a
// view, which is what their client knows. Up to twenty times a second they are sent a frame: the difference between
// their view and the scene, or in a crowd as much of it as their budget allows. Nothing that a hub does waits for a
// client.
//
// To follow a change, read scene.go (a feed arrives), hub.go and schedule.go (a frame comes due), view.go (what the
// client lacks and may see), budget.go (what it is sent), version1.go or version2.go (the bytes) and conn.go (the
// socket). play.go is the other direction.
package gateway
