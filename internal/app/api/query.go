package api

import (
	"bufio"
	"context"
	"io"
	"net/url"
	"strconv"

	"github.com/worldmesh/worldmesh/internal/base/suggest"
	"github.com/worldmesh/worldmesh/internal/engine/query"
)

func queryEntities(ctx context.Context, r *request) (reply, error) {
	spec, err := readQuery(r.URL.RawQuery)
	if err != nil {
		return reply{}, err
	}
	found, err := r.node.Query(ctx, spec)
	if err != nil {
		return reply{}, err
	}
	return replyLines(func(w io.Writer) error {
		out := bufio.NewWriterSize(w, 64<<10)
		for _, entity := range found {
			line := entity.JSON
			if entity.Region.World != "" {
				line = appendLocated(out.AvailableBuffer(), entity)
			}
			_, _ = out.Write(append(line, '\n')) // The error sticks.
		}
		return out.Flush()
	})
}

// readQuery refuses a parameter that it would otherwise pass over, since the answer would be to another question.
func readQuery(raw string) (spec query.Spec, _ error) {
	parameters, err := url.ParseQuery(raw)
	if err != nil {
		return spec, badRequest("the parameters must be URL-encoded: %v", err)
	}
	for name, values := range parameters {
		switch value := values[0]; {
		case len(values) > 1:
			return spec, badRequest("the parameter %.40q is given twice", name)
		case name == "where":
			spec.Where = value
		case name == "order":
			spec.Order = value
		case name == "fields":
			spec.Fields = value
		case name == "limit":
			if spec.Limit, err = strconv.Atoi(value); err != nil || spec.Limit < 1 || spec.Limit > query.MaxResults {
				return spec, badRequest("limit: must be from 1 to %d, got %.40q", query.MaxResults, value)
			}
		default:
			return spec, badRequest("there is no parameter %.40q%s; a query has where, order, limit and fields, and "+
				"each must be URL-encoded", name, suggest.Hint(name, []string{"where", "order", "limit", "fields"}))
		}
	}
	return spec, nil
}
