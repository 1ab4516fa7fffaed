package query

import (
	"bytes"
	"time"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// Request is what one region is asked.
type Request struct {
	Spec
	// Began is when the whole query did, by the cluster's time.
	Began  time.Time
	Cutoff []byte
	// Only, unless empty, lists the entities to look at.
	Only []ecs.Ref
}

// Encode returns the request as it travels between nodes.
func (q *Request) Encode() []byte {
	var w wire.Writer
	w.Text(q.Where)
	w.Text(q.Order)
	w.Int(int64(q.Limit))
	w.Int(q.Began.UnixMicro())
	w.Bytes(q.Cutoff)
	for _, ref := range q.Only {
		w.Ref(ref)
	}
	return w
}

// DecodeRequest reverses [Request.Encode], but for the fields, which no region needs.
func DecodeRequest(body []byte) (Request, error) {
	r := wire.Reader{Rest: body}
	q := Request{Spec: Spec{Where: r.Text(), Order: r.Text(), Limit: int(r.Int())}, Began: time.UnixMicro(r.Int())}
	q.Cutoff = append(q.Cutoff, r.Bytes()...)
	for len(r.Rest) > 0 {
		q.Only = append(q.Only, r.Ref())
	}
	return q, r.Err
}

// Reply is what one region has found.
type Reply struct {
	Matches []Match
	// Leavers have gone elsewhere since the query began. Their new regions may have answered before they came, and so
	// must be asked about them again.
	Leavers []Leaver
}

// Leaver is an entity, and the region that has taken it.
type Leaver struct {
	Ref ecs.Ref
	To  region.Key
}

// Encode returns the reply as it travels between nodes.
func (a *Reply) Encode() []byte {
	var w wire.Writer
	w.Count(len(a.Matches))
	for _, m := range a.Matches {
		w.Ref(m.Ref)
		w.Key(m.In)
		w.Bytes(m.key)
		w.Bytes(m.entity)
	}
	for _, l := range a.Leavers {
		w.Ref(l.Ref)
		w.Key(l.To)
	}
	return w
}

// DecodeReply reverses [Reply.Encode]. A match that is kept does not keep the whole body in memory.
func DecodeReply(body []byte) (a Reply, _ error) {
	r := wire.Reader{Rest: body}
	for n := r.Count(); n > 0 && r.Err == nil; n-- {
		a.Matches = append(a.Matches, Match{r.Ref(), r.Key(), bytes.Clone(r.Bytes()), bytes.Clone(r.Bytes())})
	}
	for len(r.Rest) > 0 {
		a.Leavers = append(a.Leavers, Leaver{r.Ref(), r.Key()})
	}
	return a, r.Err
}
