//go:build deploy

package deploy

import (
	"bytes"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"

	"github.com/worldmesh/worldmesh/actors"
	"github.com/worldmesh/worldmesh/internal/rigs/testrig"
)

const demoEntities = 1200

// client takes the control plane's word for its certificate, which it has just made for itself.
var client = &http.Client{
	Timeout:   testrig.Patience,
	Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}},
}

type object = map[string]any

// api is an HTTP server that speaks JSON: a node, Kubernetes or Prometheus.
type api struct{ url, token string }

// call sends a body unless it is nil, and reads the reply as JSON, or as it is into a *[]byte, or not at all into nil.
func (a api) call(method, path string, body, reply any) error {
	var sent []byte
	if body != nil {
		sent, _ = json.Marshal(body)
	}
	request, err := http.NewRequest(method, a.url+path, bytes.NewReader(sent))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	if method == http.MethodPatch {
		request.Header.Set("Content-Type", "application/merge-patch+json")
	}
	if a.token != "" {
		request.Header.Set("Authorization", "Bearer "+a.token)
	}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	if response.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("%s %s: %s: %s", method, path, response.Status, content)
	} else if err != nil || reply == nil {
		return err
	} else if raw, ok := reply.(*[]byte); ok {
		*raw = content
		return nil
	}
	return json.Unmarshal(content, reply)
}

func (a api) get(path string, reply any) error { return a.call(http.MethodGet, path, nil, reply) }

// expectEntities holds once a world has just so many entities. It pauses the world to count them, because a listing of
// a running one leaves out those that are between regions.
func (a api) expectEntities(world string, want int) error {
	var lines []byte
	path := "/v1/worlds/" + world
	if err := errors.Join(
		a.call(http.MethodPost, path+"/pause", nil, nil),
		a.get(path+"/entities", &lines),
		a.call(http.MethodPost, path+"/resume", nil, nil),
	); err != nil {
		return err
	}
	if got := bytes.Count(lines, []byte("\n")); got != want {
		return fmt.Errorf("%s has %d entities, want %d", world, got, want)
	}
	return nil
}

// expectNodes holds once the cluster has just these nodes, by sorted name, and each has regions.
func (a api) expectNodes(want ...string) error {
	var status actors.Status
	if err := a.get("/v1/cluster", &status); err != nil {
		return err
	}
	if !slices.EqualFunc(status.Nodes, want, func(n actors.NodeStatus, name string) bool {
		return n.Name == name && n.Regions > 0
	}) {
		return fmt.Errorf("the nodes are %+v, want regions on each of %q", status.Nodes, want)
	}
	return nil
}
