package api

import (
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/game/motion"
	"github.com/worldmesh/worldmesh/game/trade"
	"github.com/worldmesh/worldmesh/internal/app/fleet"
	"github.com/worldmesh/worldmesh/internal/rigs/testrig"
	"github.com/worldmesh/worldmesh/world"
)

// asking returns the call for a query, given its parameters' names and values in turn.
func asking(parameters ...string) string {
	values := url.Values{}
	for pair := range slices.Chunk(parameters, 2) {
		values.Add(pair[0], pair[1])
	}
	return "GET /v1/entities?" + values.Encode()
}

// column returns one member of each line of a query's reply.
func (r *rig) column(member string, parameters ...string) (values []string) {
	r.t.Helper()
	for line := range strings.Lines(r.expect(asking(parameters...), "", 200, "").body) {
		var members map[string]json.RawMessage
		if err := json.Unmarshal([]byte(line), &members); err != nil {
			r.t.Fatalf("%v in %s", err, line)
		}
		values = append(values, string(members[member]))
	}
	return values
}

type tag struct {
	Text   string
	Weight float32
	Spare  *int
	Marks  []int
}

var tagType = ecs.Define("Tag", codec.Derive(tag{}))

func serveTags(t *testing.T, nodes int, worlds ...string) *rig {
	config := fleet.Config{Nodes: nodes}
	tags := world.Plugin{Name: "tags", Components: []ecs.Component{tagType}}
	config.Node.Game = must(world.NewGame(motion.Plugin, trade.Plugin, tags))
	return newRig(t, config, Guard{}, worlds...).start()
}

func TestAQueryFindsEntitiesInEveryWorldAndOffline(t *testing.T) {
	t.Parallel()
	entity := func(x, coins int, tag string) string {
		return fmt.Sprintf(`{"Components": {"Transform": {"Position": {"X": %d}}, "Wallet": {"Coins": %d}, "Tag": {%s}}}`,
			x, coins, tag)
	}
	r := serveTags(t, 2,
		field+`, "Entities": [`+entity(1, 30, `"Text": "ab", "Weight": 0.1, "Marks": [4, 5]`)+","+
			entity(40, 10, `"Text": "a", "Weight": -2, "Spare": 3`)+`, {"Components": {"Transform": {}}}]}`,
		`{"Name": "cave", "Entities": [`+entity(900, 20, `"Text": "b", "Weight": -7`)+`]}`)
	r.expect("POST /v1/players", `{"UUID": "`+bo+`", "Components": {"Wallet": {"Coins": 25}}}`, 201, "")

	for _, c := range []struct{ where, order, limit, want string }{
		{"", "-Wallet.Coins", "9", "30 25 20 10"},
		{"wallet.coins > 10", "Wallet.Coins", "2", "20 25"},
		{"not (Wallet.Coins > 10)", "", "9", "10"},
		{`World == "cave"`, "", "9", "20"},
		{`World == ""`, "", "9", "25"},
		{`UUID == "` + bo + `"`, "", "9", "25"},
		{"Tag", "Tag.Weight", "9", "20 10 30"},
		{"", "-Tag.Text", "9", "20 30 10"},
		{"", "World, -Wallet.Coins", "9", "25 20 30 10"},
		{"Tag.Weight == 0.1", "", "9", "30"},
		{"Tag.Spare >= 0", "", "9", "10"},
		{`Tag.Marks contains "5"`, "", "9", "30"},
		{"Wallet.Coins > 99", "", "9", ""},
	} {
		got := r.column("Wallet.Coins", "where", c.where, "order", c.order, "limit", c.limit, "fields", "Wallet.Coins")
		if strings.Join(got, " ") != c.want {
			t.Errorf("where %s, by %s: want %s, got %s", c.where, c.order, c.want, got)
		}
	}
	r.expect(asking("where", "Wallet.Coins == 30", "fields", "tag.marks,transform.position,Velocity,UUID"), "", 200,
		`"Tag.Marks":[4,5],"Transform.Position":{"X":1,"Y":0,"Z":0},"Velocity":null,"World":"w","Region":"0_0"`)
	r.expect(asking("where", "Wallet.Coins == 20"), "", 200, `"Wallet":{"Coins":20}`)
	if all := r.column("NetworkId", "order", "World"); len(all) != 5 || all[0] != "" || slices.Contains(all[1:], "") {
		t.Errorf("all but the offline player should have network ids, got %q", all)
	}
}

func TestABadQuerySaysWhy(t *testing.T) {
	t.Parallel()
	long := `{"Components": {"Tag": {"Text": "` + strings.Repeat("x", 100_000) + `"}, "Wallet": {}}}`
	r := serveTags(t, 1, field+`, "Entities": [`+long+`], "Spawns": [{"Count": 10000}]}`)
	for _, c := range []struct {
		name, value string
		status      int
		text        string
	}{
		{"where", "Wallet.Coins >", 422, "where: at character"},
		{"where", "Wallet.Coin > 1", 422, "did you mean"},
		{"where", "Wallet.Coins", 422, "bool"},
		{"where", `Wallet.Coins == "1"`, 422, "mismatched"},
		{"where", "Transform.Position > 1", 422, "several fields"},
		{"where", "all(1..9999, # > 0)", 422, "the only functions"},
		{"where", `Tag.Text + Tag.Text == ""`, 422, "texts cannot be added"},
		{"where", strings.Repeat(" ", 5000) + "true", 422, "limit is 4096"},
		{"where", strings.Repeat(`lower(Tag.Text) == "" or `, 20) + "false", 422, "cost more than"},
		{"where", "1 % Wallet.Coins == 0", 422, "divide by zero"},
		{"where", "true", 422, "give a limit"},
		{"order", "Wallet", 422, "whole component"},
		{"order", "World,", 422, "empty"},
		{"order", "a,b,c,d,e", 422, "limit is 4"},
		{"fields", "Purse", 422, "fields: "},
		{"limit", "0", 400, "from 1 to 10000"},
		{"limit", "10001", 400, "from 1 to 10000"},
		{"were", "true", 400, "did you mean"},
	} {
		r.expect(asking(c.name, c.value), "", c.status, c.text)
	}
	r.expect(asking("limit", "1", "limit", "2"), "", 400, "twice")
	r.expect("GET /v1/entities?where=1%2", "", 400, "URL-encoded")
}

func TestAQueryFindsEachMovingEntityOnce(t *testing.T) {
	t.Parallel()
	r := serveTags(t, 3, `{"Name": "w", "RegionChunks": 1, "Wrap": true, "Bounds": {"MaxX": 128, "MaxZ": 128},
		"Spawns": [{"Count": 300, "Speed": 25}]}`)
	for range 25 {
		found := r.column("UUID", "fields", "UUID")
		if different := len(slices.Compact(slices.Clone(found))); len(found) != 300 || different != 300 {
			t.Fatalf("found %d of 300 entities, %d of them different", len(found), different)
		}
	}
}

func TestAQueryWakesNoRegion(t *testing.T) {
	t.Parallel()
	// So many still regions start asleep.
	r := serveTags(t, 1, `{"Name": "w", "RegionChunks": 1, "Bounds": {"MaxX": 640, "MaxZ": 640},
		"Spawns": [{"Count": 2000, "Components": {"Wallet": {"Coins": 3}}}]}`)
	if found := r.column("UUID", "where", "Wallet.Coins == 3"); len(found) != 2000 || !r.asleep() {
		t.Fatalf("found %d of 2000, and the regions are asleep: %v", len(found), r.asleep())
	}
}

func (r *rig) asleep() bool {
	return !regexp.MustCompile(`"Region":"\d+_`).MatchString(r.call("GET /v1/cluster", "").body)
}

// BenchmarkQuery looks among a million entities in 256 regions on Redis, with a condition that each must be tried
// against and a limit that is never reached.
func BenchmarkQuery(b *testing.B) {
	for name, speed := range map[string]string{"asleep": "", "moving": `"Speed": 0.2,`} {
		b.Run(name, func(b *testing.B) {
			config := fleet.Config{NATS: testrig.StartNATS(b).URL, Redis: testrig.StartRedis(b).URL}
			r := newRig(b, config, Guard{}, fmt.Sprintf(`{"Name": "w", "TickRate": 10, "Wrap": true,
				"Bounds": {"MaxX": 4096, "MaxZ": 4096},
				"Spawns": [{"Count": 1000000, %s "Components": {"Wallet": {"Coins": 7}}}]}`, speed)).start()
			ask := func() {
				found := r.column("UUID", "where", "Wallet.Coins > 5 and Transform.Position.X < 1", "limit", "1000")
				if len(found) < 150 {
					b.Fatalf("found only %d", len(found))
				}
			}
			ask()
			testrig.Until(b, "still regions asleep", func() bool { return speed != "" || r.asleep() })
			skipped := r.skippedTicks()
			for b.Loop() {
				ask()
			}
			b.ReportMetric(r.skippedTicks()-skipped, "ticks-skipped")
		})
	}
}

func (r *rig) skippedTicks() (total float64) {
	for line := range strings.Lines(r.call("GET /metrics", "").body) {
		if words := strings.Fields(line); strings.HasPrefix(line, "worldmesh_ticks_skipped") {
			total += must(strconv.ParseFloat(words[len(words)-1], 64))
		}
	}
	return total
}
