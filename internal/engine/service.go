package engine

import "github.com/worldmesh/worldmesh/internal/patch/door"

// Job is the work of one call to a service. Package service does it.
type Job = door.Job

// FinalError is one that another attempt at a [Job] would not mend.
type FinalError = door.Final

// ErrNoReply is how a test leaves a call pending.
var ErrNoReply = door.ErrNoReply

// Services.
var (
	JobOf   = internals.JobOf
	StandIn = internals.StandIn
)
