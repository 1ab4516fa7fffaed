// Package lockstep is the clock of "worldmesh run": every region finishes a tick before any begins the next.
package lockstep
