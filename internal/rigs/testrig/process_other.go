//go:build !linux

package testrig

import "os/exec"

// dieWithParent has no equivalent here, so a test process that is killed leaves its children running.
func dieWithParent(*exec.Cmd) {}
