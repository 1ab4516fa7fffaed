// Package cache brings memory into the processor's cache before it is needed. It changes no result.
package cache

import "runtime"

// Load reads some memory from end to end, ahead of many reads in no order. The processor sees such a read coming, so
// it is many times faster than the cache misses that it saves.
func Load(memory []byte) {
	const line = 64
	var sum uint
	for i := 0; i < len(memory); i += line {
		sum += uint(memory[i])
	}
	runtime.KeepAlive(sum)
}
