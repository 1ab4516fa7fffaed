//go:build deploy

package deploy

import (
	"encoding/json"
	"errors"
	"net/http"
	"testing"
	"time"
)

// testRestore follows "Restore" in the manual: Redis comes back empty, under nodes that are running.
func testRestore(t *testing.T, plane *controlPlane) {
	r := plane.newKubelet(t).release("--values=testdata/archive.yaml", "--set-file=worlds.meadow=testdata/meadow.json")
	r.until("two nodes", func() error { return r.hasNodes(2) })
	must(t, r.front().call(http.MethodPost, "/v1/worlds/meadow/entities", wanderer(), nil))
	written := time.Now().UTC().Format(time.RFC3339Nano)
	r.until("the archive to have the write", func() error {
		return r.front().get("/v1/worlds/meadow/export?at="+written, nil)
	})

	r.refusal = "restore it into empty storage"
	old := r.selected(component("redis"))[0]
	r.claims["data-worldmesh-redis-0"] = ""
	must(t, r.call(http.MethodDelete, r.path("v1", "pods/"+old.Metadata.Name), nil, nil))
	r.until("both nodes to refuse the empty Redis, and again once restarted", func() error {
		for _, p := range r.selected(component("node")) {
			if p.restarts < 2 {
				return errors.New(p.Metadata.Name + " has not")
			}
		}
		return nil
	})

	var pattern struct {
		Spec struct {
			JobTemplate struct{ Spec json.RawMessage }
		}
	}
	r.read("batch/v1", "cronjobs/worldmesh-restore", &pattern)
	must(t, r.call(http.MethodPost, r.path("batch/v1", "jobs"),
		object{"metadata": object{"name": "restore"}, "spec": pattern.Spec.JobTemplate.Spec}, nil))
	r.until("the restore", func() error {
		var job struct{ Status struct{ Succeeded int } }
		if r.read("batch/v1", "jobs/restore", &job); job.Status.Succeeded == 0 {
			return errors.New("its Job has not succeeded")
		}
		return nil
	})
	r.until("every entity", func() error {
		if err := r.hasNodes(2); err != nil {
			return err
		}
		return r.front().expectEntities("meadow", 201)
	})

	var policy networkPolicy
	r.read("networking.k8s.io/v1", "networkpolicies/worldmesh-redis", &policy)
	if !policy.admits(r.selected(component("restore"))[0].Metadata, 6379) {
		t.Error("the network policy keeps the restore from Redis")
	}
}
