// Package browsertest plays Frontier in Chromium, against a real server. `make test-frontier` builds both, and runs it.
package browsertest
