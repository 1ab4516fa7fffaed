//go:build browsers && unix

package browsertest

import (
	"syscall"
	"testing"

	"github.com/worldmesh/worldmesh/internal/rigs/testrig"
)

func aRealClusterDrainsLosesRedisAndLosesThePagesNode(t *testing.T, r rig) {
	nats, redis := testrig.StartNATS(t), testrig.StartRedis(t)
	node := func(name string) server {
		s := newServer(t, "testdata/yard.json", "--name", name, "--nats", nats.URL, "--redis", redis.URL)
		s.start(t)
		return s
	}
	signal := func(p *testrig.Process, signal syscall.Signal) {
		if err := p.Signal(signal); err != nil {
			t.Fatal(err)
		}
	}
	r.server = node("own")
	leaving, other := node("leaving"), node("other")
	page := r.inspect(t, "entity="+statue)
	page.await("#nodes", `(?s)leaving.*other.*own`)
	page.await("#add-node", "^$")
	page.await("#entities", "^100$")
	page.await("#key", "leaving")

	// A node cannot hand its regions over while Redis stands still, so it drains for long enough to be seen.
	signal(redis.Process, syscall.SIGSTOP)
	signal(leaving.Process, syscall.SIGTERM)
	page.await("#nodes", `leaving\s+draining`)
	signal(redis.Process, syscall.SIGCONT)
	page.await("#nodes", `^other`)
	page.await("#entities", "^100$")

	page.fill(wallet, `{"Coins": 5}`)
	redis.Kill()
	page.click(save)
	page.await(".edited .problem", "may still take effect")
	page.await("#connection", "^Not saving$")
	page.await("#lost", "storage is failing")
	page.await("#entities", "^counting…$")
	page.photograph("redis")
	redis.Start()
	page.await("#connection", "^Live$")
	page.await("#entity-problem", "^$")
	page.click(save)
	other.await(t, "/v1/entities/"+statue, `"Coins":5}`)

	page.join("ada")
	r.Kill()
	page.await("#connection", "^Connection lost$")
	page.await("#player-state", "^reconnecting$")
	page.say("still here")
	page.photograph("killed")
	r.start(t)
	page.await("#connection", "^Live$")
	page.await("#log", "^guest-ada: still here$")
	page.press("0")
	page.await("#entities", "^101$")
}
