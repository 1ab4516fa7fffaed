package rewind

import (
	"strings"
	"testing"
)

func TestIntentionOfANewerBuildIsRefusedAsSuch(t *testing.T) {
	if _, err := Decode([]byte(`{"Version": 2, "To": {}}`)); err == nil || !strings.Contains(err.Error(), "newer build") {
		t.Errorf("got %v", err)
	}
}

// A cluster that is upgraded in the middle of a rewind must finish it, so these bytes must read for ever.
func TestIntentionOfVersion1KeepsItsForm(t *testing.T) {
	const stored = `{"Version":1,"ID":"a","To":2,"Archive":"b","From":3,"Restore":true,"End":4,"Failure":"c"}`
	want := Intention{ID: "a", To: 2, Archive: "b", From: 3, Restore: true, End: 4, Failure: "c"}
	if got, err := Decode([]byte(stored)); got != want || err != nil {
		t.Errorf("got %+v, %v", got, err)
	}
}
