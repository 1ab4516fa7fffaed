package gateway

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/coder/websocket"
)

func TestBacklogOfAClientThatDoesNotReadIsBounded(t *testing.T) {
	var dropped atomic.Bool
	accepted := make(chan *conn, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if socket, err := websocket.Accept(w, r, nil); err == nil {
			accepted <- newConn(socket, func() { dropped.Store(true) })
		}
	}))
	defer server.Close()
	socket, _, err := websocket.Dial(t.Context(), server.URL, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer socket.CloseNow()
	c, frame := <-accepted, make([]byte, 64<<10)
	defer c.finish()
	for sent := 0; !dropped.Load(); sent += len(frame) {
		if c.send(websocket.MessageBinary, frame); sent > 16*maxBacklog {
			t.Fatalf("%d bytes were taken", sent)
		}
	}
}
