package tabular

import "github.com/worldmesh/worldmesh/internal/base/cores"

// Writer writes one table, some rows at a time. The same calls always give the same bytes.
type Writer interface {
	// Write adds rows, which have the writer's columns. It keeps no part of them.
	Write(rows *Table) error
	// Close completes the table. It does not close what the table is written to.
	Close() error
}

// Share calls do for each number below parts, on all idle cores if there are enough rows to pay for waking them.
func Share(rows, parts int, do func(part int)) {
	const worthSharing = 4096
	if rows >= worthSharing {
		cores.Process.Occupy()
		defer cores.Process.Vacate()
		cores.Process.Run(parts, do)
		return
	}
	for part := range parts {
		do(part)
	}
}
