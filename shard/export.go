package shard

import "github.com/worldmesh/worldmesh/internal/wire"

// listing is the reply to [Region.List].
type listing []byte

func (l *listing) add(line []byte) { *l = append(append(*l, line...), '\n') }

// lines is the reply to an export.
type lines struct{ body wire.Writer }

func (l *lines) add(line wire.Line) {
	l.body.Bytes(line.Key)
	l.body.Bytes(line.JSON)
}

// DecodeLines reads the reply to [Region.Export] or [Region.ExportMail]. The lines are parts of body.
func DecodeLines(body []byte) (all []wire.Line, err error) {
	r := wire.Reader{Rest: body}
	for len(r.Rest) > 0 {
		all = append(all, wire.Line{Key: r.Bytes(), JSON: r.Bytes()})
	}
	return all, r.Err
}
