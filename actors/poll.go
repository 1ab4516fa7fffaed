package actors

import (
	"context"
	"encoding/json"
	"iter"
	"time"

	"github.com/worldmesh/worldmesh/cluster"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/shard"
)

// poll puts one question to every member at once, and yields each with its answer as that arrives. The answer is nil
// if the member gave none within limit.
func poll[A any](
	ctx context.Context, p *peers, limit time.Duration, m method, question any,
) iter.Seq2[cluster.Member, *A] {
	type result struct {
		member cluster.Member
		answer *A
	}
	return func(yield func(cluster.Member, *A) bool) {
		ctx, cancel := context.WithTimeout(ctx, limit)
		defer cancel()
		body, _ := json.Marshal(question) // Questions are plain data.
		members := p.members.View().Members
		results := make(chan result, len(members))
		for _, member := range members {
			go func() {
				answer, outcome := new(A), p.call(ctx, member, m, region.Key{}, body)
				if outcome.Cause != 0 || json.Unmarshal(outcome.Body, answer) != nil {
					answer = nil
				}
				results <- result{member, answer}
			}()
		}
		for range members {
			if r := <-results; !yield(r.member, r.answer) {
				return
			}
		}
	}
}

// serveJSON is the other end of poll.
func serveJSON[Q, A any](body []byte, answer func(Q) A) shard.Outcome {
	var question Q
	if err := json.Unmarshal(body, &question); err != nil {
		return shard.NewOutcome(region.Key{}, nil, err)
	}
	reply, err := json.Marshal(answer(question))
	return shard.NewOutcome(region.Key{}, reply, err)
}
