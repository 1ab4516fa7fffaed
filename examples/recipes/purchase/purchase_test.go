package purchase_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/worldmesh/worldmesh/examples/recipes/purchase"
	"github.com/worldmesh/worldmesh/world"
	"github.com/worldmesh/worldmesh/worldtest"
)

func TestAPlayerIsChargedOnceThoughANodeIsKilled(t *testing.T) {
	repeated := false
	for moment := time.Duration(0); moment < 100*time.Millisecond; moment += 4 * time.Millisecond {
		// The provider takes the money, and loses its first answer.
		var mu sync.Mutex
		requests := map[string]int{}
		provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			mu.Lock()
			defer mu.Unlock()
			key := r.Header.Get("Idempotency-Key")
			if requests[key]++; requests[key] == 1 {
				w.WriteHeader(http.StatusBadGateway)
			}
			repeated = repeated || requests[key] > 2
		}))
		t.Setenv(purchase.URLVariable, provider.URL)

		w := worldtest.New(t, `{"Name": "w"}`, world.Players, purchase.Plugin)
		ada := w.Join("ada")
		node := w.NodeOf(ada.Ref)
		ada.StartCommand("/buy")
		w.Run(moment)
		w.Crash(node)
		w.Run(3 * time.Second)
		provider.Close()
		if gems := worldtest.Get(w, ada.Ref, purchase.GemsType); gems != 100 || len(requests) != 1 {
			t.Fatalf("with the node killed after %v, ada has %d gems for %d charges", moment, gems, len(requests))
		}
	}
	if !repeated {
		t.Error("no crash came between a charge and the saving of its reply")
	}
}

func TestGemsWaitForAPlayerWhoHasLeft(t *testing.T) {
	w := worldtest.New(t, `{"Name": "w"}`, world.Players, purchase.Plugin)
	answer := func(err error) {
		worldtest.Reply(w, purchase.Charge, func(string, purchase.Order) (bool, error) { return err == nil, err })
	}
	answer(worldtest.ErrNoReply)
	ada := w.Join("ada")
	ada.Command("/buy")
	ada.Leave()
	answer(nil)
	w.Run(time.Second)
	ada = w.Join("ada")
	if told := ada.Told(); fmt.Sprint(told) != "[You now have 100 gems.]" {
		t.Errorf("ada was told %q", told)
	}
}

func TestOnlyAChargeThatTheProviderConfirmsGivesGems(t *testing.T) {
	for status, want := range map[int]string{
		http.StatusCreated: "100 gems", http.StatusPaymentRequired: "declined", http.StatusFound: "not be confirmed",
	} {
		provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path != "/sign-in" {
				w.Header().Set("Location", "/sign-in")
				w.WriteHeader(status)
			}
		}))
		t.Setenv(purchase.URLVariable, provider.URL)
		w := worldtest.New(t, `{"Name": "w"}`, world.Players, purchase.Plugin)
		told := fmt.Sprint(w.Join("ada").Command("/buy"))
		if provider.Close(); !strings.Contains(told, want) {
			t.Errorf("after a %d, ada was told %s", status, told)
		}
	}
}
