package testrig

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
)

// Program returns the path of a program on PATH, or in .tools/bin at the module's root.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, ok := FindProgram(name)
	if !ok {
		t.Fatalf("%[1]s is neither on PATH nor in .tools/bin: run `make test`, which fetches it, or install it "+
			"(`apt-get install %[1]s`, or `micromamba install -c conda-forge %[1]s`)", name)
	}
	return path
}

// FindProgram is [Program] for a program that a test can do without.
func FindProgram(name string) (string, bool) {
	if path, err := exec.LookPath(name); err == nil {
		return path, true
	}
	dir, _ := os.Getwd()
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			path, err := exec.LookPath(filepath.Join(dir, ".tools", "bin", name))
			return path, err == nil
		}
	}
	return "", false
}

// Process is a child of the test.
type Process struct {
	command *exec.Cmd
	log     string
	exited  chan struct{}
}

// Start runs a command until the test ends, keeping what it prints. On Linux it also dies if the test process does.
func Start(t testing.TB, command *exec.Cmd) *Process {
	t.Helper()
	log, err := os.Create(filepath.Join(t.TempDir(), "output"))
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	command.Stdout, command.Stderr = log, log
	dieWithParent(command)

	p := &Process{command: command, log: log.Name(), exited: make(chan struct{})}
	started := make(chan error)
	go func() {
		// The kernel takes the thread that forked for the parent, so that thread must outlive the child.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(p.exited)
		err := command.Start()
		started <- err
		if err == nil {
			_ = command.Wait() // a killed child is the usual case
		}
	}()
	if err := <-started; err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Kill)
	return p
}

// Kill ends the process with no warning, and waits until it is gone.
func (p *Process) Kill() {
	_ = p.command.Process.Kill() // it may have exited already
	<-p.exited
}

// Signal sends a signal, such as SIGSTOP to freeze the process.
func (p *Process) Signal(signal os.Signal) error { return p.command.Process.Signal(signal) }

// PID returns the process's id.
func (p *Process) PID() int { return p.command.Process.Pid }

// Exited reports whether the process has ended.
func (p *Process) Exited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// Output returns all that the process has printed.
func (p *Process) Output() string {
	text, err := os.ReadFile(p.log)
	if err != nil {
		return err.Error()
	}
	return string(text)
}
