package cli

import (
	"runtime"
	"syscall"
)

// preferHugePages asks for the first gigabyte of the heap to be kept in huge pages, which most systems give only on
// request. A tick of a large world reads all over its memory, and would otherwise wait on the page tables. Go has no
// setting for this, but advice outlasts the slice that it was given for, and the heap then grows into that space.
func preferHugePages() {
	_ = syscall.Madvise(make([]byte, 1<<30), syscall.MADV_HUGEPAGE) // Without them a run is only slower.
	runtime.GC()
}
