package wire

// The versions of the formats that have no package of their own to state them. docs/reference/guarantees.md lists every
// format.
const (
	// LayoutVersion is that of storage's keys, heads, pieces and catalog, and of the named records that carry none.
	LayoutVersion = 2
	// RecordVersion is that of the records that this build writes to a region's log.
	RecordVersion = 2
	// EnvelopeVersion is that of what one region sends another.
	EnvelopeVersion = 2
	// ImportVersion is that of the record of an import in progress, and of its pages.
	ImportVersion = 1
	// RewindVersion is that of the stored intention of a rewind or a restore.
	RewindVersion = 1
)
