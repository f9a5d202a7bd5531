package server

import (
	"context"
	"iter"

	"github.com/stocktake/stocktake/internal/stream"
	"github.com/stocktake/stocktake/lineage"
	"github.com/stocktake/stocktake/server/internal/rest"
)

type joinsInput struct {
	From     rest.Key `query:"from" required:"true" example:"shop.shop.sales.payments"`
	To       rest.Key `query:"to" doc:"Without it, each join of the first table to any other."`
	Depth    int      `query:"depth" minimum:"0" maximum:"60" doc:"The most joins in a row; 0 is 60."`
	KeysOnly bool     `query:"keys_only" doc:"Leave out the joins seen in views and query logs."`
	rest.Paging
}

func (s *Server) joins(ctx context.Context, in *joinsInput) (rest.Page[lineage.Join], error) {
	options := lineage.JoinOptions{Depth: in.Depth, KeysOnly: in.KeysOnly}
	return rest.Ranked(ctx, s.readings, in.Paging, func(ctx context.Context, _ int) iter.Seq2[lineage.Join, error] {
		return stream.Each(s.graph.Joins(ctx, in.From.Key, in.To.Key, options))
	})
}
