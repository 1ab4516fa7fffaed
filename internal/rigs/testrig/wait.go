package testrig

import (
	"errors"
	"testing"
	"time"
)

// Patience is how long a condition is waited for. It is long because only a failing test uses all of it.
const Patience = time.Minute

// Until waits for done to report true. what completes the sentence "gave up waiting for".
func Until(t testing.TB, what string, done func() bool) {
	t.Helper()
	Eventually(t, what, func() error {
		if done() {
			return nil
		}
		return errors.New("it did not happen")
	})
}

// Eventually waits for try to succeed, and fails the test with its last error if it does not.
func Eventually(t testing.TB, what string, try func() error) {
	t.Helper()
	deadline := time.Now().Add(Patience)
	for pause := time.Millisecond; ; pause = min(2*pause, 50*time.Millisecond) {
		err := try()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s: %v", what, err)
		}
		time.Sleep(pause)
	}
}
