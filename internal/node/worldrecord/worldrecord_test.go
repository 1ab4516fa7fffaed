package worldrecord

import (
	"strings"
	"testing"
)

func TestRecordOfANewerBuildIsRefusedAsSuch(t *testing.T) {
	_, err := decode("w", []byte(`{"Version": 2, "Clock": []}`))
	if err == nil || !strings.Contains(err.Error(), "use a newer build") {
		t.Errorf("got %v", err)
	}
}
