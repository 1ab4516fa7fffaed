package api

import (
	"context"
	"io"
)

func exportWorld(ctx context.Context, r *request) (reply, error) {
	w, err := r.world()
	if err != nil {
		return reply{}, err
	}
	lines, err := r.node.OpenExport(ctx, w.Spec().Name)
	if err != nil {
		return reply{}, err
	}
	return replyLines(func(to io.Writer) error {
		defer lines.Close()
		return lines.Write(to)
	})
}
