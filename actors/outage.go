package actors

import (
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/worldmesh/worldmesh/cluster"
)

const (
	outageListener = "outages"
	// outageLingers is how long a failure of storage counts as current. A call that keeps failing fails sooner than
	// that again, even by a timeout.
	outageLingers = 3 * time.Second
)

// Outage says why storage is failing, so that a request that waited for it in vain can be told. The zero value is
// ready for use, and nodes may share one.
type Outage struct {
	mu sync.Mutex
	// met is the last failure that happened here, and told the last that another node reported.
	met, told failure
}

type failure struct {
	cause error
	at    time.Time
}

// Err returns the cause while storage is failing for any node of the cluster, and nil from 3 s after its last failure.
func (o *Outage) Err() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, f := range []failure{o.met, o.told} {
		if time.Since(f.at) < outageLingers {
			return f.cause
		}
	}
	return nil
}

// note records how a call to storage went. Damage is no outage: it stops one region, whose status says why.
func (o *Outage) note(node string, err error) {
	if err == nil || errors.Is(err, cluster.ErrDamaged) {
		return
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.met = failure{fmt.Errorf("storage is failing for node %q: %w", node, err), time.Now()}
}

// metSince returns the last failure that happened here, if that was after a time.
func (o *Outage) metSince(since time.Time) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.met.at.After(since) {
		return o.met.cause
	}
	return nil
}

func (o *Outage) receive(_ string, cause []byte) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.told = failure{errors.New(string(cause)), time.Now()}
}
