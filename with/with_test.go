package with

import (
	"os/exec"
	"strings"
	"testing"
)

func TestAGameThatImportsNothingHereCompilesNeitherLibrary(t *testing.T) {
	for pkg, want := range map[string]bool{"..": false, "../cmd/worldmesh": true} {
		imports, err := exec.Command("go", "list", "-deps", pkg).Output()
		if err != nil {
			t.Fatal(err)
		}
		for _, library := range []string{"parquet-go", "minio-go"} {
			if has := strings.Contains(string(imports), library); has != want {
				t.Errorf("whether %s imports %s: got %v", pkg, library, has)
			}
		}
	}
}
