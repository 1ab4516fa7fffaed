package engine

// Rankings. Their parts travel inside figures.
var (
	Ranks         = internals.Ranks
	MergeRankings = internals.MergeRankings
	RankOffline   = internals.RankOffline
	ShareRankings = internals.ShareRankings
)
