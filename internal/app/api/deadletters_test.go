package api

import (
	"net/http"
	"strings"
	"testing"

	"github.com/worldmesh/worldmesh/internal/rigs/testrig"
	"github.com/worldmesh/worldmesh/internal/wire"
)

func TestDeadLettersAreListedExportedRedirectedAndDropped(t *testing.T) {
	const gone, left = "00000000-0000-4000-8000-000000000001", "00000000-0000-4000-8000-000000000002"
	const payment = `{"Message":"Pay","From":"` + left + `","To":"` + gone + `","Value":{"Amount":12}}` + "\n"
	first := serve(t, emptyField)
	header, _, _ := strings.Cut(first.expect("GET /v1/worlds/w/export", "", http.StatusOK, "").body, "\n")
	first.expect("POST /v1/worlds/w/import", header+"\n"+payment+payment+`{"End":{"Lines":2}}`, http.StatusOK, "")
	backup := first.expect("GET /v1/worlds/w/export", "", http.StatusOK, `{"DeadLetter":"Pay"`).body

	r := serve(t, adaInField)
	r.expect("POST /v1/worlds/w/import", backup, http.StatusOK, "")
	r.expect("PUT /v1/entities/"+ada+"/components/Wallet", "{}", http.StatusNoContent, "")
	r.expect("GET /v1/cluster", "", http.StatusOK, `"DeadLetters":2`)
	var paths []string
	for line := range strings.Lines(r.expect("GET /v1/dead-letters", "", http.StatusOK, "").body) {
		letter := decode[wire.DeadLetter](t, response{body: line})
		if letter.Message != "Pay" || letter.From != left || letter.To != gone || string(letter.Value) != `{"Amount":12}` {
			t.Errorf("listed as %s", line)
		}
		paths = append(paths, " /v1/worlds/"+letter.World+"/dead-letters/"+letter.ID)
	}

	r.expect("POST"+paths[0]+"/redirect", `{"To": "`+gone+`"}`, http.StatusUnprocessableEntity, "there is no entity")
	r.expect("POST"+paths[0]+"/redirect", `{"To": "`+ada+`"}`, http.StatusAccepted, "")
	r.expect("POST"+paths[0]+"/redirect", `{"To": "`+ada+`"}`, http.StatusNotFound, "has no dead letter")
	r.expect("DELETE"+paths[1], "", http.StatusNoContent, "")
	testrig.Until(t, "the payment arrives, once", func() bool {
		return strings.Contains(r.call("GET /v1/entities/"+ada+"/components/Wallet", "").body, `"Coins":12`)
	})
	if rest := r.expect("GET /v1/worlds/w/dead-letters", "", http.StatusOK, "").body; rest != "" {
		t.Errorf("still listed: %s", rest)
	}
	r.expect("GET /v1/worlds/x/dead-letters", "", http.StatusNotFound, "there is no world")
}
