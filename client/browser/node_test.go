package browser_test

import (
	"os/exec"
	"path/filepath"
	"testing"
)

// These need no server. Package sdktest plays with the packed SDK, and package browsertest with these files in Chromium.
func TestInNode(t *testing.T) {
	node, err := exec.LookPath("node")
	if err != nil {
		t.Skip("this needs Node.js")
	}
	files, _ := filepath.Glob("testdata/*.test.js")
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			if output, err := exec.CommandContext(t.Context(), node, file).CombinedOutput(); err != nil {
				t.Errorf("%v\n%s", err, output)
			}
		})
	}
}
