package gateway_test

import (
	"errors"
	"io"
	"syscall"
	"testing"
	"time"

	"github.com/coder/websocket"
)

func TestKilledNodeBreaksItsConnectionsAndAStoppingOneSaysGoodbye(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil, torus+"}")
	killed, stopped := r.start("a"), r.start("b")
	connect := func(s *server, name string) (sockets []*websocket.Conn) {
		sockets = []*websocket.Conn{
			open(t, s.url+"/v1/play", hello("Token", sign(name, time.Hour))),
			open(t, s.url+"/v1/watch", hello("Admin", adminToken)),
		}
		for _, socket := range sockets {
			if _, _, err := socket.Read(patient(t)); err != nil {
				t.Fatal(err)
			}
		}
		return sockets
	}
	broken, told := connect(killed, "ada"), connect(stopped, "bo")
	killed.Kill()
	for _, socket := range broken {
		var err error
		for ctx := patient(t); err == nil; {
			_, _, err = socket.Read(ctx)
		}
		if !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) && !errors.Is(err, syscall.ECONNRESET) {
			t.Errorf("want a broken connection, got %v", err)
		}
	}
	stopped.gateway.Close()
	for _, socket := range told {
		expectClose(t, socket, websocket.StatusServiceRestart, "stopping")
	}
}
