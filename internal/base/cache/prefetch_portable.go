//go:build !amd64 || purego

package cache

// Prefetch does nothing here.
func Prefetch(*byte) {}
