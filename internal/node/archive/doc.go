// Package archive keeps a cluster's history, and reads the cluster's whole state at any instant of it.
//
// Every commit has a stamp above those of all that it depends on. So the commits up to any one stamp are a state that a
// crash could have left, and keeping history is only a matter of keeping commits.
//
// # Writing
//
// A [Copier] wraps a node's storage, and queues each write that passes. Every few seconds it puts the queue in the
// archive as a segment, the next of its own series, and promises that its later writes will have higher stamps. The
// nodes note their promises in the register, which is one record in storage. The lowest is the watermark: history is
// whole up to there.
//
// Until the watermark has passed a commit, storage keeps it too, even if a snapshot has replaced it. The register does
// the same for the values of named records. So when a node dies, what it had queued is copied from storage.
//
// A span is an unbroken stretch of history. It starts with empty storage, or with a base, which is a copy of all of
// storage. It ends when storage goes back or is rewound, or the archive has been down for too long. Between two spans
// is a gap.
//
// The leader starts spans, copies for the dead, takes snapshots and deletes what is too old. It also copies the
// register's [History] into the archive as its manifest, which names every other object.
//
// # Reading
//
// [Archive.At] reads the indexes of the last snapshot before an instant, and of the segments since. They say which
// records each region then had, and the [State] fetches only those.
package archive
