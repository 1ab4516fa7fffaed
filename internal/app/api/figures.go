package api

import (
	"context"

	"github.com/worldmesh/worldmesh/actors"
	"github.com/worldmesh/worldmesh/internal/app/figures"
	"github.com/worldmesh/worldmesh/world"
)

func getFigures(_ context.Context, r *request) (reply, error) {
	w, err := r.world()
	if err != nil {
		return reply{}, err
	}
	return replyValue(reportFigures(r.node, w))
}

func reportFigures(node *actors.Node, w *world.World) figures.Report {
	tick, summaries := node.Figures(w.Spec().Name)
	return figures.NewReport(w, tick, summaries)
}

// allFigures returns those of every world but the instances, which are too many and too brief for the metrics.
func (s *server) allFigures(context.Context) (reports []figures.Report) {
	if node, err := s.Fleet.Node(); err == nil {
		for _, w := range node.Worlds() {
			if w.Template() == "" {
				reports = append(reports, reportFigures(node, w))
			}
		}
	}
	return reports
}
