package api

import (
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"math"
	"net/http"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/worldmesh/worldmesh/internal/wire/jsonfile"
	"github.com/worldmesh/worldmesh/world"
)

const (
	// maxRequests bounds the actions in flight. One with a body counts once more for each bodyShare of it.
	maxRequests = 4096
	bodyShare   = 64 << 10
	// maxBulkRequests bounds those that move a whole world.
	maxBulkRequests = 8

	// maxBody leaves room for JSON being longer than the binary form.
	maxBody = 4 * world.MaxEntityBytes

	jsonType  = "application/json"
	linesType = "application/jsonl"
)

// weight is what an action may take.
type weight struct {
	// patience is how long the cluster is given before the reply is 503, and transfer how long the client is.
	// Both are zero for an action that may take any time. Its body is put on the temporary disk.
	patience, transfer time.Duration
	maxBody            int64
	bulk               bool
}

var (
	quick = weight{patience: 5 * time.Second, transfer: transferTime, maxBody: maxBody}
	slow  = weight{patience: 2 * time.Minute, transfer: transferTime, maxBody: maxBody}
	bulk  = weight{patience: 2 * time.Minute, transfer: 10 * time.Minute, bulk: true}
	// An upload is one document, and a stream any number of lines, either way.
	upload = weight{maxBody: jsonfile.MaxFileSize, bulk: true}
	stream = weight{maxBody: math.MaxInt64, bulk: true}
)

// action carries out a request.
type action func(context.Context, *request) (reply, error)

// reply is a success. It has a JSON body, or lines, or nothing.
type reply struct {
	Status   int
	Location string `json:",omitempty"`
	JSON     []byte `json:",omitempty"`
	lines    func(io.Writer) error
}

func replyJSON(json []byte, err error) (reply, error) {
	if len(json) == 0 {
		return reply{Status: http.StatusNoContent}, err
	}
	return reply{Status: http.StatusOK, JSON: json}, err
}

func replyValue(value any) (reply, error) { return replyJSON(json.Marshal(value)) }

func replyLines(write func(io.Writer) error) (reply, error) {
	return reply{Status: http.StatusOK, lines: write}, nil
}

// carryOut serves an action within its limits, and measures it.
func (s *server) carryOut(kind weight, do action) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		start := time.Now()
		w.Header().Set("Cache-Control", "no-store")
		kind, do := lookBack(r, kind, do)
		status, err := s.answer(w, r, kind, do)
		level := slog.LevelDebug
		if err != nil {
			problem := s.explain(asProblem(err))
			if status = problem.Status; status == http.StatusInternalServerError {
				level = slog.LevelError
			}
			problem.write(w)
		}
		took := time.Since(start)
		s.durations.Record(r.Context(), took.Seconds(),
			metric.WithAttributes(attribute.String("route", r.Pattern), attribute.Int("status", status)))
		s.Log.Log(r.Context(), level, "request", "route", r.Pattern, "status", status, "took", took, "error", err)
	})
}

// answer sends the reply of an action, unless it returns an error.
func (s *server) answer(w http.ResponseWriter, r *http.Request, kind weight, do action) (status int, err error) {
	size := r.ContentLength
	if size > kind.maxBody {
		return 0, tooLarge(kind.maxBody)
	} else if size < 0 {
		size = kind.maxBody
	}
	limit, shares := s.requests, 1+size/bodyShare
	if kind == upload {
		limit, shares = s.bulk, 1+size*(maxBulkRequests/2)/jsonfile.MaxFileSize
	} else if kind.bulk {
		limit, shares = s.bulk, 1
	}
	if !limit.TryAcquire(shares) {
		return 0, problemf(http.StatusTooManyRequests, "too many requests are in progress")
	}
	defer limit.Release(shares)

	// Only a connection that has closed refuses a deadline.
	ctx, deadlines := r.Context(), http.NewResponseController(w)
	req := &request{Request: r, fleet: s.Fleet}
	defer req.upload.Close()
	if kind.patience == 0 {
		_ = deadlines.SetWriteDeadline(time.Time{})
		err = req.readUpload(steadyReader{http.MaxBytesReader(w, r.Body, kind.maxBody), deadlines})
		w = steadyWriter{w, deadlines}
	} else {
		_ = deadlines.SetReadDeadline(time.Now().Add(kind.transfer))
		_ = deadlines.SetWriteDeadline(time.Now().Add(2*kind.transfer + kind.patience))
		err = req.readBody(http.MaxBytesReader(w, r.Body, kind.maxBody))
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, kind.patience)
		defer cancel()
	}
	if err == nil {
		req.node, err = s.Fleet.Node()
	}
	if err != nil {
		return 0, err
	}
	_ = deadlines.SetReadDeadline(time.Time{}) // Passing it would cancel the request's context.
	result, err := do(ctx, req)
	if err != nil {
		return 0, err
	}
	_ = deadlines.SetWriteDeadline(time.Now().Add(max(kind.transfer, transferTime)))
	if err := result.write(w); err != nil {
		s.Log.WarnContext(ctx, "a reply was cut short", "route", r.Pattern, "error", err)
		panic(http.ErrAbortHandler) // The client must not take a part for the whole.
	}
	return result.Status, nil
}

func (r reply) write(w http.ResponseWriter) error {
	if r.Location != "" {
		w.Header().Set("Location", r.Location)
	}
	if r.lines != nil {
		w.Header().Set("Content-Type", linesType)
		return r.lines(w)
	}
	if r.JSON == nil {
		w.WriteHeader(r.Status)
		return nil
	}
	w.Header().Set("Content-Type", jsonType)
	w.WriteHeader(r.Status)
	_, _ = w.Write(r.JSON) // It fails only when the client has gone.
	_, _ = io.WriteString(w, "\n")
	return nil
}
