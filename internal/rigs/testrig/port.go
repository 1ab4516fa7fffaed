package testrig

import (
	"math/rand/v2"
	"net"
	"strconv"
	"testing"
)

// Ports come from below the range that the kernel gives to outgoing connections, so that none is taken from a server
// while it restarts.
const firstPort, lastPort = 12000, 32000

// FreePort returns a loopback TCP port that nothing listens on. Until the test ends, FreePort gives it to nobody
// else, in this process or another: the UDP port of the same number is held as a lock.
func FreePort(t testing.TB) int {
	t.Helper()
	var last error
	for range 1000 {
		port := firstPort + rand.IntN(lastPort-firstPort)
		lock, err := net.ListenPacket("udp", Address(port))
		if err != nil {
			last = err
			continue
		}
		listener, err := net.Listen("tcp", Address(port))
		if err != nil {
			last = err
			lock.Close()
			continue
		}
		listener.Close()
		t.Cleanup(func() { lock.Close() })
		return port
	}
	t.Fatalf("found no free loopback port: %v", last)
	return 0
}

// Address returns a port's address on loopback.
func Address(port int) string { return "127.0.0.1:" + strconv.Itoa(port) }
