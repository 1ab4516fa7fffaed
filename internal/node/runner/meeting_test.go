package runner

import (
	"context"
	"errors"
	"log/slog"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/worldmesh/worldmesh/cluster"
	"github.com/worldmesh/worldmesh/internal/rigs/testrig"
)

func TestMeetingEndsIfItsSubjectIsDenied(t *testing.T) {
	denied := &server.Permissions{Publish: &server.SubjectPermission{Deny: []string{"worldmesh.>"}}}
	s, err := server.NewServer(&server.Options{
		Host: "127.0.0.1", Port: server.RANDOM_PORT, NoLog: true, NoSigs: true,
		Users: []*server.User{{Username: "me", Password: "pw", Permissions: denied}},
	})
	if err != nil {
		t.Fatal(err)
	}
	s.Start()
	defer s.Shutdown()
	ctx, cancel := context.WithTimeout(t.Context(), testrig.Patience)
	defer cancel()
	conn, err := cluster.ConnectNATS(ctx, "me:pw@"+s.Addr().String(), nil)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	meeting := Meeting{NATS: conn, Nodes: 2, Address: "a", Log: slog.New(slog.DiscardHandler)}
	if _, err := meeting.Meet(ctx); !errors.Is(err, nats.ErrPermissionViolation) {
		t.Errorf("got %v", err)
	}
}
