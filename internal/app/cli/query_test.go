package cli

import (
	"strings"
	"testing"
)

func TestQueryPrintsTheBestMatches(t *testing.T) {
	s := startServer(t, writeFile(t, herd), "--data", t.TempDir())
	t.Setenv("WORLDMESH_SERVER", s.url)
	got := mustCall(t, "query", "Transform", "--order", "-Transform.Position.X", "--limit", "2", "--fields", "Transform")
	if strings.Count(got, `"Transform":{`) != 2 || strings.Contains(got, "Components") {
		t.Errorf("it printed %s", got)
	}
	refused(t, exitUsage, "where: at character", "query", "Transform.Position.X >")
	refused(t, exitUsage, "from 1 to 10000", "query", "--limit", "0")
	refused(t, exitUsage, "expected a path", "query", "--order", "--limit", "1")
}
