package api

import (
	"context"
	"io"
	"slices"

	"github.com/worldmesh/worldmesh/internal/export"
)

func exportWorld(ctx context.Context, r *request) (reply, error) {
	w, err := r.world()
	if err != nil {
		return reply{}, err
	}
	tick, lines, err := r.node.Export(ctx, w.Spec().Name)
	if err != nil {
		return reply{}, err
	}
	slices.SortFunc(lines, export.Compare)
	return replyLines(func(to io.Writer) error {
		return export.Write(to, export.HeaderOf(w, tick), slices.Values(lines))
	})
}
