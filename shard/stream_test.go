package shard

import (
	"strings"
	"testing"
	"time"

	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// homeOfVersionOne loads a home from a record of version 1, in which it has sent 5 parcels to each of some regions and
// taken 3 from each. The first region has yet to acknowledge the last parcel.
func homeOfVersionOne(peers int, now time.Time) *Region {
	key, journal := region.Key{ID: region.Home(0)}, rows{}
	for n := range peers {
		journal.set(channelKey(peerOf(n)), []byte{byte(4 + min(n, 1)), 5, 3})
	}
	journal.put(outboxKey(peerOf(0), 5), (&queued{Parcel: wire.Parcel{Kind: wire.Receipt, To: peerOf(0)}}).encode)
	record := append(wire.Writer{1, flagSnapshot, 1, 0}, journal.data...)
	record.Fixed(checksum(key, record))
	return must(Load(Config{}, Fence{Region: key, Epoch: 2}, 1, [][]byte{record}, now, Clock{Rate: 1}))
}

func peerOf(n int) region.Key { return region.Key{World: "w", ID: region.Cell(int32(n), 0)} }

func TestChannelOfVersionOneGoesOnWhereItStopped(t *testing.T) {
	sent := homeOfVersionOne(2, time.Unix(1<<30, 0)).Ready().Envelopes
	if len(sent) != 1 {
		t.Fatalf("it sent %+v", sent)
	}
	e := must(DecodeEnvelope(sent[0].Encode()))
	if e.stream != 1 || e.first != 5 || len(e.parcels) == 0 || e.ack != (cursor{1, 3}) {
		t.Errorf("it sent %+v", e)
	}
}

func TestHomeForgetsItsOldChannelsAFewAtATime(t *testing.T) {
	const peers = 10 * maxInherited
	now := time.Unix(1<<30, 0)
	home := homeOfVersionOne(peers, now)
	for second := 0; len(home.d.outbox.channels) > 0; second++ {
		now = now.Add(time.Second)
		home.Advance(now, Clock{Rate: 1})
		closes := 0
		for ready := home.Ready(); len(ready.Envelopes) > 0 || ready.Commit != nil || ready.Check != nil; {
			if ready.Commit != nil || ready.Check != nil {
				home.Committed()
			}
			for _, e := range ready.Envelopes {
				if answer := (Envelope{from: e.To, ack: cursor{1, 5}}); e.closes {
					closes++
					home.Receive(Envelope{from: e.To, ended: 1, stream: 1, floor: 3, closes: true})
				} else if len(e.parcels) > 0 {
					home.Receive(answer)
				}
			}
			ready = home.Ready()
		}
		if closes > maxInherited+1 || second > 20 {
			t.Fatalf("in second %d it closes %d streams, and has %d channels", second, closes, len(home.d.outbox.channels))
		}
	}
}

func TestEnvelopeOfANewerBuildIsRefusedAsSuch(t *testing.T) {
	data := new(Envelope).Encode()
	data[0]++
	if _, err := DecodeEnvelope(data); err == nil || !strings.Contains(err.Error(), "version 3, and this build reads 2") {
		t.Errorf("got %v", err)
	}
}
