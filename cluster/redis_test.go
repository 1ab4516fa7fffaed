package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/rigs/testrig"
	"github.com/worldmesh/worldmesh/shard"
)

// redisTestLog returns a log, and a way to read what it has been told.
func redisTestLog(t *testing.T) (*slog.Logger, func() string) {
	file, err := os.Create(filepath.Join(t.TempDir(), "log"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { file.Close() })
	return slog.New(slog.NewTextHandler(file, nil)), func() string {
		text, _ := os.ReadFile(file.Name())
		return string(text)
	}
}

func requireRedisRefusal(t *testing.T, url, want string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), testrig.Patience)
	defer cancel()
	_, err := OpenRedis(ctx, url, RedisOptions{Log: slog.New(slog.DiscardHandler)})
	if err == nil || ctx.Err() != nil || !strings.Contains(err.Error(), want) ||
		strings.Contains(err.Error(), "secret") || strings.Contains(err.Error(), "user_script") {
		t.Errorf("%s gave %v, want at once an error that says %q and no password", url, err, want)
	}
}

func TestBadRedisURLIsRefusedWithoutItsPassword(t *testing.T) {
	for url, want := range map[string]string{
		"":                                         "must start with",
		"user:secret@h":                            "must start with",
		"redis+ring://:secret@h":                   "must start with",
		"redis://":                                 "host:port",
		"redis://:secret":                          "host:port",
		"redis://:secret@h:99999":                  "host:port",
		"redis://:secret%zz@h":                     "malformed",
		"redis://u:12/secret@h":                    "malformed",
		"redis://u:12?secret@h":                    "malformed",
		"redis://u:12#secret@h":                    "malformed",
		"redis://:secret@h/x":                      "database number",
		"redis://h?pasword=secret":                 `unknown parameter "pasword"`,
		"redis://:secret@h?ca=ca.pem":              "need TLS",
		"rediss://:secret@h?ca=missing.pem":        "missing.pem",
		"rediss://:secret@h?ca=redis_test.go":      "no PEM certificate",
		"redis+sentinel://:secret@h":               "master_name",
		"redis+cluster://:secret@h?master_name=m1": "master_name",
	} {
		_, err := parseRedisURL(url)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q gave %v, want an error that says %q and no password", url, err, want)
		}
	}
}

func TestRedisURLNamesEveryServer(t *testing.T) {
	for url, want := range map[string]string{
		"redis://a":                          " a:6379",
		"redis://u:p%40ss@[::1]/3":           " [::1]:6379",
		"redis://a:1?addr=b:2":               "cluster a:1,b:2",
		"rediss+cluster://a:1,[::1]:2,c":     "cluster a:1,[::1]:2,c:6379",
		"redis+sentinel://a,b?master_name=m": "sentinel a:26379,b:26379",
		"redis://a:1/0?master_name=m":        "sentinel a:1",
	} {
		if target, err := parseRedisURL(url); err != nil || string(target.mode)+" "+target.String() != want {
			t.Errorf("%s gave %v, %v, want %s", url, target, err, want)
		}
	}
}

func TestRedisIsWaitedForAloud(t *testing.T) {
	t.Parallel()
	server := testrig.RedisConfig{Password: "secret"}.New(t)
	log, logged := redisTestLog(t)
	var opened Storage
	var err error
	var opening sync.WaitGroup
	opening.Go(func() { opened, err = OpenRedis(t.Context(), server.URL, RedisOptions{Log: log}) })
	testrig.Until(t, "word of the wait", func() bool { return strings.Contains(logged(), "waiting for Redis") })
	server.Start()
	opening.Wait()
	newStorageProbe(t, opened, err).take(storageKey(0), "a", "")
	if text := logged(); !strings.Contains(text, testrig.Address(server.Port)) || strings.Contains(text, "secret") ||
		strings.Contains(text, "WARN") {
		t.Errorf("the log should name the address, with no password and no warning:\n%s", text)
	}
}

func TestRedisWorksOverTLSWithAPassword(t *testing.T) {
	t.Parallel()
	certificate := testrig.NewCertificate(t)
	server := testrig.RedisConfig{Password: "secret/@ %", TLS: certificate}.Start(t)
	p := probeRedisURL(t, server.URL, RedisOptions{})
	p.add(p.take(storageKey(0), "a", "").Info, "one")

	address, trust := testrig.Address(server.Port), "?ca="+certificate.CertFile
	requireRedisRefusal(t, "rediss://:wrong-secret@"+address+trust, "WRONGPASS")
	requireRedisRefusal(t, "rediss://"+address+trust, "NOAUTH")
	requireRedisRefusal(t, "rediss://:secret@"+address, "certificate")

	server.Do("config", "set", "tls-auth-clients", "yes")
	mutual := server.URL + "&cert=" + certificate.CertFile + "&key=" + certificate.KeyFile
	probeRedisURL(t, mutual, RedisOptions{}).holds(storageKey(0), "one")
}

func TestWrongKindOfRedisIsRefusedAtOnce(t *testing.T) {
	t.Parallel()
	server := testrig.StartRedis(t)
	address := testrig.Address(server.Port)
	requireRedisRefusal(t, "redis+cluster://"+address, "standalone mode")
	requireRedisRefusal(t, "redis+sentinel://"+address+"?master_name=main", "standalone mode")
	requireRedisRefusal(t, server.URL+"/99", "out of range")
	requireRedisRefusal(t, "redis"+strings.TrimPrefix(testrig.StartNATS(t).URL, "nats"), "can't parse")

	server.Do("hset", "worldmesh:{root}:store", "format", storageFormat+1)
	requireRedisRefusal(t, server.URL, "use a newer build")
	if _, err := InspectRedis(t.Context(), server.URL, RedisOptions{}); err == nil {
		t.Error("a newer store was opened for inspection")
	}
	if fields := server.Do("hkeys", "worldmesh:{root}:store"); fields != "[format]" {
		t.Errorf("the newer store was written to: it has %s", fields)
	}
}

func TestWeakRedisSettingsAreNamed(t *testing.T) {
	t.Parallel()
	for setting, want := range map[string]string{
		"appendfsync everysec":         "setting=appendfsync is=everysec want=always",
		"maxmemory-policy allkeys-lru": "setting=maxmemory-policy",
		`rename-command CONFIG ""`:     "cannot read Redis's settings",
	} {
		log, logged := redisTestLog(t)
		p := probeRedisURL(t, testrig.RedisConfig{Settings: []string{setting}}.Start(t).URL, RedisOptions{Log: log})
		p.add(p.take(storageKey(0), "a", "").Info, "one")
		if !strings.Contains(logged(), want) {
			t.Errorf("with %s the log should say %q:\n%s", setting, want, logged())
		}
	}
}

func TestRedisUserOfTheManualIsEnough(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../docs/operate/storage.md")
	if err != nil {
		t.Fatal(err)
	}
	allow := func(user string, servers ...*testrig.Redis) {
		command := regexp.MustCompile(`(?s)ACL SETUSER ` + user + ` .*?[^\\]\n`).Find(page)
		var words []any
		for word := range strings.FieldsSeq(strings.NewReplacer(`\`, "", "'", "").Replace(string(command))) {
			words = append(words, word)
		}
		for _, server := range servers {
			server.Do(words...)
		}
	}
	withUser := func(url string) string { return strings.Replace(url, "://", "://worldmesh:PASSWORD@", 1) }
	shards, watched := testrig.StartRedisCluster(t), testrig.StartSentinel(t)
	allow("worldmesh", append(shards.Servers, watched.Master)...)
	allow("watcher", watched.Sentinel)
	for url, replicas := range map[string]int{
		shards.URL: 0, watched.Master.URL + "/1": 0, watched.URL + "&sentinel_username=watcher&sentinel_password=PASSWORD": 1,
	} {
		p := probeRedisURL(t, withUser(url), RedisOptions{WaitReplicas: replicas})
		for _, promise := range []func(storageProbe){
			storageLargeRecordsComeBackWhole, storageSwapComparesFirst, storageLeasesNeverOverlap,
		} {
			promise(p)
		}
		p.list()
		p.meta(storageKey(0))
	}
	for _, server := range append(shards.Servers, watched.Master, watched.Sentinel) {
		p := storageProbe{t: t}
		p.same(server.Do("acl", "log"), "[]") // of what was refused
	}

	watched.Master.Do("acl", "setuser", "worldmesh", "-time")
	requireRedisRefusal(t, withUser(watched.Master.URL+"/2"), "'time'")
}

func TestOperatorsFindMetaInOneHash(t *testing.T) {
	t.Parallel()
	server := testrig.StartRedis(t)
	p := probeRedisURL(t, server.URL, RedisOptions{Cluster: "eu{1}"})
	c := commitAfter(p.take(region.Key{World: "a}:meta", ID: region.Cell(3, -2)}, "a", "").Info, "one")
	c.Meta = []shard.MetaChange{{Ref: ecs.Ref{1}, JSON: json.RawMessage(`{"xp":1}`)}}
	p.commit(c, nil)
	p.until(nil, func() error { _, err := p.Swap(t.Context(), "world:meta", nil, []byte("x")); return err })
	const key = "eu%7B1%7D:{a%7D%3Ameta/3_-2}:meta"
	p.same(server.Do("keys", "*:meta"), "["+key+"]")
	p.same(server.Do("hget", key, ecs.Ref{1}.String()), `{"xp":1}`)
}

func TestInspectingRedisWritesNothing(t *testing.T) {
	t.Parallel()
	server := testrig.StartRedis(t)
	p := probeRedisURL(t, server.URL, RedisOptions{})
	info := p.add(p.take(storageKey(0), "a", "").Info, "one")
	p.Close()
	server.Restart()

	_, err := InspectRedis(t.Context(), server.URL, RedisOptions{Cluster: "another"})
	p.is(err, ErrNoStore)
	reader, err := InspectRedis(t.Context(), server.URL, RedisOptions{})
	p.is(err, nil)
	defer reader.Close()
	stored, err := reader.Read(t.Context(), storageKey(0))
	p.is(err, nil)
	p.same(stored, Stored{info, [][]byte{[]byte("one")}}) // in the generation from before the restart
	p.same(server.Do("keys", "another*"), "[]")
}

func TestRedisThatLostWritesEndsEveryFence(t *testing.T) {
	t.Parallel()
	server := testrig.StartRedis(t)
	p := probeRedisURL(t, server.URL, RedisOptions{})
	quiet := p.add(p.take(storageKey(0), "a", "").Info, "kept")
	busy := p.add(p.take(storageKey(1), "a", "").Info, "kept")
	restore := server.Backup()
	for range 2 { // the same backup twice
		busy = p.add(busy, "lost")
		leased := p.lease(1000)
		restore()
		// This region lost nothing, but it may hold the effects of commits that the other lost.
		p.commit(commitAfter(quiet, "stale"), ErrFenced)
		p.check(busy, ErrFenced)
		if next := p.lease(1); next < leased+1000 {
			t.Errorf("id %d was leased after 1000 from %d", next, leased)
		}
		quiet, busy = p.take(storageKey(0), "a", "").Info, p.take(storageKey(1), "a", "").Info
		p.holds(storageKey(1), "kept")
	}
	p.add(quiet, "new")
	p.holds(storageKey(0), "kept", "new")
}

func TestFlushedRedisEndsEveryFence(t *testing.T) {
	t.Parallel()
	server := testrig.StartRedis(t)
	p := probeRedisURL(t, server.URL, RedisOptions{})
	info, leased := p.add(p.take(storageKey(0), "a", "").Info, "lost"), p.lease(1)
	server.Do("flushall")
	p.commit(commitAfter(info, "stale"), ErrFenced)
	p.add(p.take(storageKey(0), "a", "").Info, "new")
	p.commit(commitAfter(info, "stale"), ErrFenced)
	p.holds(storageKey(0), "new")
	if next := p.lease(1); next <= leased {
		t.Errorf("id %d was leased after %d", next, leased)
	}
}

func TestLostConnectionsAndScriptsEndNoFence(t *testing.T) {
	t.Parallel()
	server := testrig.StartRedis(t)
	p := probeRedisURL(t, server.URL, RedisOptions{})
	info := p.add(p.take(storageKey(0), "a", "").Info, "one")
	server.Do("script", "flush")
	server.Do("client", "kill", "type", "normal")
	probeRedisURL(t, server.URL, RedisOptions{})
	p.add(info, "two")
	p.holds(storageKey(0), "one", "two")
}

func TestSilentRedisFailsCallsAndTheirRepeatsLandOnce(t *testing.T) {
	t.Parallel()
	server := testrig.StartRedis(t)
	p := probeRedisURL(t, server.URL, RedisOptions{})
	infos := make([]Info, 50)
	for i := range infos {
		infos[i] = p.take(storageKey(i), "a", "").Info
	}
	server.Do("client", "pause", 2*testrig.Patience.Milliseconds(), "write")
	ctx, cancel := context.WithTimeout(t.Context(), testrig.Patience/2)
	defer cancel()
	var group sync.WaitGroup
	for _, info := range infos {
		group.Go(func() {
			if err := p.Commit(ctx, commitAfter(info, "one")); err == nil || ctx.Err() != nil {
				t.Errorf("a commit gave %v, want a timeout of storage's own", err)
			}
		})
	}
	group.Wait()
	server.Do("client", "unpause")
	for i, info := range infos {
		p.add(info, "one")
		p.holds(storageKey(i), "one")
	}
}

func TestRedisOutOfMemoryCorruptsNothing(t *testing.T) {
	t.Parallel()
	server := testrig.StartRedis(t)
	p := probeRedisURL(t, server.URL, RedisOptions{})
	key := storageKey(0)
	info := p.add(p.take(key, "a", "").Info, "one")
	server.Do("config", "set", "maxmemory", 1)
	c := commitAfter(info, "")
	c.Meta = []shard.MetaChange{{Ref: ecs.Ref{1}}, {Ref: ecs.Ref{2}, JSON: []byte("{}")}}
	for _, c.Snapshot = range []bool{false, true} {
		for _, c.Record = range [][]byte{storageNoise(redisPieceSize + 1), []byte("all")} {
			p.commit(c, ErrFull)
		}
	}
	p.check(info, nil)
	p.same(p.read(key), Stored{info, [][]byte{[]byte("one")}})
	p.same(len(p.meta(key)), 0)

	storageHaltByHand(p, info) // a full Redis must still be able to end a generation
	p.check(info, ErrFenced)
	server.Do("config", "set", "maxmemory", 0)
	p.add(p.take(key, "a", "").Info, "two")
	p.holds(key, "one", "two")
}

func TestDamagedRedisKeysStopOnlyTheirRegion(t *testing.T) {
	t.Parallel()
	server := testrig.StartRedis(t)
	p := probeRedisURL(t, server.URL, RedisOptions{})
	damages := [][]any{{"del", "log"}, {"lpop", "log"}, {"lset", "log", 0, "?"}, {"set", "log", "x"},
		{"del", "head"}, {"set", "head", "x"}, {"setrange", "head", 24, "x"}}
	for i, damage := range damages {
		p.add(p.take(storageKey(i), "a", "").Info, "one", "two")
		damage[1] = p.Storage.(*redisStorage).regionPrefix(storageKey(i)) + damage[1].(string)
		server.Do(damage...)
		for range 2 {
			p.until(ErrDamaged, func() error { _, err := p.Take(t.Context(), storageKey(i), "a", ""); return err })
		}
	}
	p.same(len(p.list()), len(damages))

	key := storageKey(len(damages))
	c := commitAfter(p.take(key, "a", "").Info, "half")
	c.Meta = []shard.MetaChange{{Ref: ecs.Ref{1}, JSON: []byte("{}")}}
	server.Do("set", p.Storage.(*redisStorage).regionPrefix(key)+"meta", "x")
	p.commit(c, ErrDamaged)
	p.holds(key)
}

func TestCommitWaitsForReplicas(t *testing.T) {
	t.Parallel()
	master := testrig.StartRedis(t)
	replica := master.StartReplica()
	p := probeRedisURL(t, master.URL, RedisOptions{WaitReplicas: 1})
	info := p.add(p.take(storageKey(0), "a", "").Info, "one")
	p.same(replica.Do("llen", "worldmesh:{meadow/0_-1}:log"), "1")
	replica.Kill()
	for range 2 { // a repeat finds its commit on the master, and must still not succeed
		if err := p.Commit(t.Context(), commitAfter(info, "two")); err == nil {
			t.Fatal("a commit succeeded with no replica")
		}
	}
	replica.Start()
	p.add(info, "two")
	p.same(replica.Do("llen", "worldmesh:{meadow/0_-1}:log"), "2")
}

func TestSentinelFailoverEndsEveryFence(t *testing.T) {
	t.Parallel()
	servers := testrig.StartSentinel(t)
	requireRedisRefusal(t, servers.Sentinel.URL, "it is a sentinel")
	requireRedisRefusal(t, servers.URL+"-misspelt", "No such master")
	p := probeRedisURL(t, servers.URL, RedisOptions{WaitReplicas: 1})
	info, leased := p.add(p.take(storageKey(0), "a", "").Info, "one"), p.lease(1)
	servers.Master.Kill()
	p.check(info, ErrFenced)

	p = probeRedisURL(t, servers.URL, RedisOptions{}) // the new master has no replica to wait for
	p.commit(commitAfter(info, "stale"), ErrFenced)
	p.add(p.take(storageKey(0), "a", "").Info, "two")
	p.holds(storageKey(0), "one", "two")
	if next := p.lease(1); next <= leased+1 {
		t.Errorf("ids went on from %d to %d, with no jump", leased, next)
	}
}

// redisShardOf returns the server of a cluster that holds a key.
func redisShardOf(t *testing.T, servers *testrig.RedisCluster, key string) *testrig.Redis {
	return servers.Servers[slices.IndexFunc(servers.Servers, func(r *testrig.Redis) bool {
		return r.Client.Exists(t.Context(), key).Val() == 1
	})]
}

func TestRedisClusterHaltsEverywhereWhenAShardGoesBack(t *testing.T) {
	t.Parallel()
	servers := testrig.StartRedisCluster(t)
	p := probeRedisURL(t, servers.URL, RedisOptions{})
	other := probeRedisURL(t, servers.Servers[0].URL, RedisOptions{}) // a plain URL finds the cluster too
	var spared, lost Info
	root := redisShardOf(t, servers, "worldmesh:{root}:store")
	var victim *testrig.Redis
	for i := range 16 {
		info := p.add(p.take(storageKey(i), "a", "").Info, "kept")
		head := p.Storage.(*redisStorage).regionKeys(storageKey(i))[0]
		if server := redisShardOf(t, servers, head); server == root {
			spared = info
		} else {
			lost, victim = info, server
		}
	}
	restore := victim.Backup()
	lost = p.add(lost, "lost")
	victim.Kill()
	spared = other.add(spared, "while a shard is down")
	restore()
	other.check(spared, nil)

	p.commit(commitAfter(lost, "after a gap"), ErrWentBack)
	testrig.Until(t, "the other node to halt", func() bool {
		return errors.Is(other.Check(t.Context(), spared.Fence, spared.Seq), ErrHalted)
	})
	root.Restart()
	later := probeRedisURL(t, servers.URL, RedisOptions{})
	later.commit(commitAfter(spared, "more"), ErrHalted)
	later.holds(lost.Fence.Region, "kept")
	if reason := later.Halted().Error(); !strings.Contains(reason, lost.Fence.Region.String()) {
		t.Errorf("the halt does not name the region: %s", reason)
	}
}

func TestRedisClusterFollowsSlotsAndNoticesALostListing(t *testing.T) {
	t.Parallel()
	servers := testrig.StartRedisCluster(t)
	p := probeRedisURL(t, servers.URL, RedisOptions{})
	info := p.add(p.take(storageKey(0), "a", "").Info, "one")

	keys := p.Storage.(*redisStorage).regionKeys(storageKey(0))
	from := redisShardOf(t, servers, keys[0])
	to := servers.Servers[(slices.Index(servers.Servers, from)+1)%len(servers.Servers)]
	slot, fromID, toID := from.Do("cluster", "keyslot", keys[0]), from.Do("cluster", "myid"), to.Do("cluster", "myid")
	to.Do("cluster", "setslot", slot, "importing", fromID)
	from.Do("cluster", "setslot", slot, "migrating", toID)
	from.Do("migrate", "127.0.0.1", to.Port, "", 0, testrig.Patience.Milliseconds(), "keys", keys[0], keys[1])
	to.Do("cluster", "setslot", slot, "node", toID)
	from.Do("cluster", "setslot", slot, "node", toID)
	p.add(info, "two")
	p.holds(storageKey(0), "one", "two")

	const listing, store = "worldmesh:{root}:regions", "worldmesh:{root}:store"
	redisShardOf(t, servers, listing).Do("del", listing)
	testrig.Until(t, "the halt to be stored", func() bool {
		return redisShardOf(t, servers, store).Do("hexists", store, "halted") == "1"
	})
	p.check(info, ErrHalted)
}

func TestInspectingWaitsForARedisThatIsLoading(t *testing.T) {
	t.Parallel()
	server := testrig.RedisConfig{Settings: []string{
		"enable-debug-command yes", "loading-process-events-interval-bytes 1024", "key-load-delay 1000",
	}}.Start(t)
	p := probeRedisURL(t, server.URL, RedisOptions{})
	server.Do("debug", "populate", 100_000)
	var beside sync.WaitGroup
	defer beside.Wait()
	beside.Go(func() { server.Client.Do(context.Background(), "debug", "reload") })
	testrig.Until(t, "Redis to be loading", func() bool { return strings.Contains(server.Do("info"), "\nloading:1") })
	var reader StorageReader
	var err error
	beside.Go(func() { reader, err = InspectRedis(t.Context(), server.URL, RedisOptions{}) })
	testrig.Until(t, "a refusal", func() bool { return strings.Contains(server.Do("info"), "errorstat_LOADING") })
	server.Do("config", "set", "key-load-delay", 0)
	beside.Wait()
	p.is(err, nil)
	reader.Close()
}
