//go:build !purego

package cache

// Prefetch asks for the 64 bytes from p on, and does not wait for them. They need not all be valid memory.
//
//go:noescape
func Prefetch(p *byte)
