package api

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/internal/wire/jsonfile"
)

const problemType = "application/problem+json"

// Problem is an error as RFC 9457 has it.
type Problem struct {
	Type   string `json:"type"`
	Title  string `json:"title"`
	Status int    `json:"status"`
	Detail string `json:"detail"`
}

func problemf(status int, format string, args ...any) *Problem {
	return &Problem{"about:blank", http.StatusText(status), status, fmt.Sprintf(format, args...)}
}

func (p *Problem) Error() string { return p.Detail }

// Temporary reports whether the same request may succeed later.
func (p *Problem) Temporary() bool {
	return p.Status == http.StatusTooManyRequests || p.Status == http.StatusServiceUnavailable
}

// BadInput reports whether the request itself is at fault, whatever the cluster holds.
func (p *Problem) BadInput() bool {
	return p.Status == http.StatusBadRequest || p.Status == http.StatusRequestEntityTooLarge ||
		p.Status == http.StatusUnprocessableEntity
}

var statusOfCause = map[wire.Cause]int{
	wire.Invalid:     http.StatusUnprocessableEntity,
	wire.Absent:      http.StatusNotFound,
	wire.Exists:      http.StatusConflict,
	wire.TooLarge:    http.StatusRequestEntityTooLarge,
	wire.Unavailable: http.StatusServiceUnavailable,
}

func asProblem(err error) *Problem {
	if p, ok := errors.AsType[*Problem](err); ok {
		return p
	}
	status := http.StatusInternalServerError
	_, misread := errors.AsType[*codec.Error](err)
	switch known, ok := statusOfCause[causeOf(err)]; {
	case ok:
		status = known
	case misread || jsonfile.IsBadInput(err):
		status = http.StatusUnprocessableEntity
	case errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled):
		status = http.StatusServiceUnavailable
	}
	return problemf(status, "%v", err)
}

// causeOf returns zero for an error that is no refusal.
func causeOf(err error) wire.Cause {
	if refusal, ok := errors.AsType[*wire.Refusal](err); ok {
		return refusal.Cause
	}
	return 0
}

func (p *Problem) write(w http.ResponseWriter) {
	w.Header().Set("Content-Type", problemType)
	if p.Temporary() {
		w.Header().Set("Retry-After", "1")
	}
	w.WriteHeader(p.Status)
	_ = json.NewEncoder(w).Encode(p) // It fails only when the client has gone.
}
