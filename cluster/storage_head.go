package cluster

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/shard"
)

// storedHead is all that storage keeps of a region besides its log and meta. One with no state is a region that is
// not stored.
type storedHead struct {
	epoch, token, seq            uint64
	state                        shard.State
	wakeAt                       int64
	folded                       uint64 // the log holds the commits after this one, up to seq
	stamp, incarnation, timeline uint64
	owner                        string // of the last taking, even if it has let go since: its fence may still commit
}

// The Redis scripts know the offsets of a head's fields.
const (
	// storedHeadSize is the size of the fields up to folded. In version 1 the owner follows them.
	storedHeadSize = 41
	// In version 2 they are followed by storedHeadMark, with which no name begins, three numbers, and the owner.
	storedHeadMark  = 0xff
	storedHeadExtra = 25
)

func (h storedHead) encode() []byte {
	b := make([]byte, 0, storedHeadSize+storedHeadExtra+len(h.owner))
	b = binary.BigEndian.AppendUint64(b, h.epoch)
	b = binary.BigEndian.AppendUint64(b, h.token)
	b = binary.BigEndian.AppendUint64(b, h.seq)
	b = append(b, byte(h.state))
	b = binary.BigEndian.AppendUint64(b, uint64(h.wakeAt))
	b = binary.BigEndian.AppendUint64(b, h.folded)
	b = append(b, storedHeadMark)
	b = binary.BigEndian.AppendUint64(b, h.stamp)
	b = binary.BigEndian.AppendUint64(b, h.incarnation)
	b = binary.BigEndian.AppendUint64(b, h.timeline)
	return append(b, h.owner...)
}

// decodeStoredHead reads either version, and no bytes as the zero head.
func decodeStoredHead(key region.Key, b []byte) (storedHead, error) {
	if len(b) == 0 {
		return storedHead{}, nil
	}
	marked := len(b) > storedHeadSize && b[storedHeadSize] == storedHeadMark
	if len(b) < storedHeadSize || marked && len(b) < storedHeadSize+storedHeadExtra ||
		shard.State(b[24]) < shard.Running || shard.State(b[24]) > shard.Retired {
		return storedHead{}, fmt.Errorf("%w: the head of region %q cannot be read", ErrDamaged, key)
	}
	number := binary.BigEndian.Uint64
	h := storedHead{
		epoch: number(b), token: number(b[8:]), seq: number(b[16:]), state: shard.State(b[24]),
		wakeAt: int64(number(b[25:])), folded: number(b[33:]),
	}
	if b = b[storedHeadSize:]; marked {
		h.stamp, h.incarnation, h.timeline, b = number(b[1:]), number(b[9:]), number(b[17:]), b[storedHeadExtra:]
	}
	h.owner = string(b)
	return h, nil
}

// retirement is all that storage keeps of a world's retired regions: the highest epoch and stamp that any had. It is
// zero until one retires.
type retirement struct{ epoch, stamp uint64 }

// add returns the retirement once it includes the region whose last head is h.
func (r retirement) add(h storedHead) retirement {
	return retirement{max(r.epoch, h.epoch), max(r.stamp, h.stamp, h.incarnation+1)}
}

// successor returns the head from which a new region starts, so that no number of a retired one is used again.
func (r retirement) successor(timeline uint64) storedHead {
	return storedHead{epoch: r.epoch, stamp: r.stamp, incarnation: r.stamp, timeline: timeline}
}

func (h storedHead) exists() bool { return h.state != 0 }

func (h storedHead) info(key region.Key, generation uint64) Info {
	info := Info{
		Fence: shard.Fence{
			Region: key, Epoch: h.epoch, Token: h.token, Generation: generation,
			Incarnation: h.incarnation, Timeline: h.timeline,
		},
		Seq: h.seq, State: h.state, WakeAt: h.wakeAt, Stamp: h.stamp,
	}
	if h.state == shard.Running {
		info.Owner = h.owner
	}
	return info
}

// admit says whether the holder of a fence, who was told that seq is stored, may go on.
func (h storedHead) admit(generation uint64, fence shard.Fence, seq uint64) error {
	switch {
	case fence.Generation != generation || fence.Timeline != h.timeline:
		return ErrFenced
	case fence.Incarnation < h.incarnation || fence.Incarnation == h.incarnation && h.state == shard.Retired:
		return ErrFenced
	case seq > h.seq || fence.Epoch > h.epoch || fence.Epoch == h.epoch && fence.Token != h.token:
		return fmt.Errorf("%w: region %q was at epoch %d, commit %d, and is stored at epoch %d, commit %d",
			ErrWentBack, fence.Region, fence.Epoch, seq, h.epoch, h.seq)
	case fence.Epoch < h.epoch:
		return ErrFenced
	}
	return nil
}

// after returns the head as c leaves it.
func (h storedHead) after(c *shard.Commit) storedHead {
	h.epoch, h.token, h.seq, h.state, h.wakeAt = c.Fence.Epoch, c.Fence.Token, c.Seq, c.State, c.WakeAt
	if h.stamp = c.Stamp; c.Snapshot {
		h.folded = c.Seq - 1
	}
	if c.State == shard.Retired { // It keeps no log.
		h.seq, h.folded = 0, 0
	}
	return h
}

// checkStoredCommit refuses a commit that no owner could have made.
func checkStoredCommit(c *shard.Commit) error {
	if c.Fence.Epoch == 0 || c.Seq == 0 || c.State < shard.Running || c.State > shard.Retired {
		return fmt.Errorf("a commit of region %q needs an Epoch, a Seq and a State, and has %d, %d and %d",
			c.Fence.Region, c.Fence.Epoch, c.Seq, c.State)
	}
	return checkStorageName(c.Fence.Region.World)
}

// asFirstCommit fills in what Create knows of its commit. A region that nobody has taken is not running.
func asFirstCommit(c shard.Commit) *shard.Commit {
	c.Fence, c.Seq = shard.Fence{Region: c.Fence.Region}, 1
	if c.State != shard.Asleep {
		c.State = shard.Released
	}
	return &c
}

func sortStoredInfos(infos []Info) {
	slices.SortFunc(infos, func(a, b Info) int { return a.Fence.Region.Compare(b.Fence.Region) })
}
