package api

import (
	"io"
	"net/http"
	"time"
)

// A whole world may take any time to send, either way, provided that its bytes keep moving.

// steadyReader gives each read of a request's body stallTime.
type steadyReader struct {
	body      io.Reader
	deadlines *http.ResponseController
}

func (r steadyReader) Read(p []byte) (int, error) {
	_ = r.deadlines.SetReadDeadline(time.Now().Add(stallTime)) // Only a connection that has closed refuses one.
	return r.body.Read(p)
}

// steadyWriter does the same for each write of a reply.
type steadyWriter struct {
	http.ResponseWriter
	deadlines *http.ResponseController
}

func (w steadyWriter) Write(p []byte) (int, error) {
	_ = w.deadlines.SetWriteDeadline(time.Now().Add(stallTime))
	return w.ResponseWriter.Write(p)
}

// stallTime is how long such a transfer may stand still.
const stallTime = 10 * time.Minute
