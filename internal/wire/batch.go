package wire

// Import is the last import into a world, as the world's clock has it.
type Import struct {
	// ID rises from each import in the cluster to the next.
	ID    uint64
	Stage ImportStage
}

// ImportStage is how far an import has come. The numbers are stored.
type ImportStage uint8

// An import is committed when it leaves Checking for Clearing or Writing. From then on it can only be finished.
const (
	Checking   ImportStage = iota + 1 // nothing of the world has changed
	Clearing                          // the world is being emptied
	Writing                           // its regions are taking their batches
	Abandoning                        // it was given up while Checking, and logins may still be waiting
	Imported
	Abandoned
)

// Active reports whether the import is in progress.
func (i Import) Active() bool { return i.Stage >= Checking && i.Stage <= Abandoning }

// Batch is one step of an import, for one region. Each can be repeated.
type Batch struct {
	Import uint64
	Step   BatchStep
	// Number counts, from 1, the Put batches of one import for one region.
	Number uint64
	// Stamp is that of the world's clock, which the cluster's homes do not follow.
	Stamp uint64
	Body  []byte
}

// BatchStep is what a [Batch] does.
type BatchStep uint8

const (
	// Freeze has one of the cluster's homes keep logins waiting, and all else that claims a UUID, until Thaw.
	Freeze BatchStep = iota + 1
	Thaw
	// Compare gives a frozen home some players. The reply has a [Likeness] for each.
	Compare
	// Clear empties a world's region, or has a home drop the mail from the world that Body names.
	Clear
	// Put gives a world's region some parcels, or a home some players.
	Put
)

// Likeness says how an offline player compares with one who is being imported.
type Likeness = byte

const (
	NoSuchPlayer Likeness = iota
	SamePlayer
	OtherPlayer
)

// Batch appends b.
func (w *Writer) Batch(b *Batch) {
	w.Uint(b.Import)
	w.Byte(byte(b.Step))
	w.Uint(b.Number)
	w.Uint(b.Stamp)
	w.Bytes(b.Body)
}

// Batch reads a batch whose Body is a part of the input.
func (r *Reader) Batch() Batch {
	return Batch{Import: r.Uint(), Step: BatchStep(r.Byte()), Number: r.Uint(), Stamp: r.Uint(), Body: r.Bytes()}
}
