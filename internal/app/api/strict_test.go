package api

import (
	"testing"

	"github.com/worldmesh/worldmesh/actors"
	"github.com/worldmesh/worldmesh/internal/rigs/testrig"
)

func TestOnlyAStrictWriteRefusesASlip(t *testing.T) {
	const entity = " /v1/entities/" + ada
	r := serve(t, adaInField)
	slips := [][3]string{
		{"/components/Wallet", `{"Coin": 500}`, `did you mean \"Coins\"`},
		{"/components/Walet", `{"Coins": 500}`, `did you mean \"Wallet\"`},
		{"/components/Purse", `{}`, `the game has no component`},
		{"/components/wallet", `null`, "null would reset Wallet to"},
		{"/components/Wallet", `{"coins": null}`, "null would reset Wallet.coins to"},
		{"/components/Transform", `{"Position": {"X": 1, "Z": null}}`, "Transform.Position.Z"},
		{"/components/Transform", `{"Position": {"X": 1, "W": 2}}`, "Position"},
		{"/meta/levl", `2`, `did you mean \"level\"`},
		{"/meta/XP", `null`, "null would remove xp"},
	}
	r.expect("PUT"+entity+"/components/wallet?strict=true", `{"coins": 100, /* a comment */}`, 204, "")
	r.expect("PUT"+entity+"/meta/xp?strict=true", `7`, 204, "")
	before := r.expect("GET"+entity, "", 200, `"Coins":100`).body
	for _, slip := range slips {
		reply := r.expect("PUT"+entity+slip[0]+"?strict=true", slip[1], 422, slip[2])
		if decode[Problem](t, reply).Type != strictType {
			t.Errorf("%s: got %s", slip[1], reply.body)
		}
	}
	r.expect("PUT"+entity+"/components/Wallet?strict=true", `{"Coins": "many"}`, 422, "about:blank")
	r.expect("PUT"+entity+"/components/Wallet?strict=yes", `{}`, 400, "true or false")
	r.expect("GET"+entity, "", 200, before)
	for _, slip := range slips {
		r.expect("PUT"+entity+slip[0], slip[1], 204, "")
	}
}

func TestTheGameSaysWhichValuesAreTransient(t *testing.T) {
	r := serve(t, emptyField)
	for _, want := range []string{`{"Name":"Wallet"}`, `{"Name":"xp"}`, `{"Name":"world.Early","Transient":true}`} {
		r.expect("GET /v1/game", "", 200, want)
	}
}

func TestEachWorldCountsItsOwnMigrations(t *testing.T) {
	r := serve(t, `{"Name": "idle", "Spawns": [{"Count": 5, "Area": {"MaxX": 9, "MaxZ": 9}}]}`,
		field+`, "Spawns": [{"Count": 50, "Speed": 20}]}`)
	testrig.Until(t, "migrations in the busy world", func() bool {
		rates := map[string]float64{}
		for _, w := range decode[actors.Status](t, r.call("GET /v1/cluster", "")).Worlds {
			rates[w.Name] = w.MigrationsPerSecond
		}
		if rates["idle"] != 0 {
			t.Fatalf("the rates are %v", rates)
		}
		return rates["w"] > 0
	})
}
