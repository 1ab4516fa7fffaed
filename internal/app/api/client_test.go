package api

import (
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httptrace"
	"testing"

	"github.com/worldmesh/worldmesh/internal/rigs/testrig"
)

func TestClientWaitsForAServerThatIsAboutToListen(t *testing.T) {
	address := testrig.Address(testrig.FreePort(t))
	late := httptest.NewUnstartedServer(http.HandlerFunc(alive))
	defer late.Close()
	late.Listener.Close()
	ctx := httptrace.WithClientTrace(t.Context(), &httptrace.ClientTrace{
		ConnectDone: func(_, _ string, err error) {
			if err != nil {
				late.Listener = must(net.Listen("tcp", address))
				late.Start()
			}
		},
	})
	client := must(NewClient("http://"+address, "", testrig.Patience))
	defer client.Close()
	if err := client.Do(ctx, Call{Method: http.MethodGet, Path: "/healthz"}, nil); err != nil {
		t.Error(err)
	}
}
