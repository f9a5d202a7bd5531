package server

import (
	"context"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/server/internal/rest"
)

func (s *Server) addQuestions(api *rest.API) {
	rest.JSON(api, rest.Op{
		ID: "count", Route: "GET /counts", Summary: "Count assets by kind, system, tag, owner and term",
		Costly: true,
	}, s.count)
	rest.JSON(api, rest.Op{
		ID: "audit", Route: "GET /audit", Summary: "Say how much is described and owned, and what nothing reads",
		Costly: true, Long: true,
	}, s.audit)
}

type countInput struct {
	Words  string         `query:"q" doc:"Count the hits of this search. Without it, all that lies under the key."`
	Under  rest.Key       `query:"under"`
	Kind   catalog.Kind   `query:"kind"`
	Status catalog.Status `query:"status"`
	rest.Filtered
}

func (s *Server) count(ctx context.Context, in *countInput) (catalog.Counts, error) {
	if in.Words == "" {
		options := catalog.ListOptions{Recursive: true, Kind: in.Kind, Status: in.Status, Filter: in.Filter()}
		return catalog.Count(s.catalog.List(ctx, in.Under.Key, options))
	}
	options := catalog.SearchOptions{Kind: in.Kind, Status: in.Status, Filter: in.Filter(), Under: in.Under.Key}
	return catalog.Count(s.catalog.Search(ctx, in.Words, options))
}

type auditInput struct {
	Under   rest.Key     `query:"under"`
	Require []string     `query:"require" doc:"Any of description, owner, tag, term and the properties. The default is the first two."`
	Kind    catalog.Kind `query:"kind"`
	Limit   int          `query:"limit" minimum:"1" maximum:"100000" default:"1000" doc:"The most assets to name in each list."`
	rest.Filtered
}

func (s *Server) audit(ctx context.Context, in *auditInput) (catalog.Audit, error) {
	return s.catalog.Audit(ctx, in.Under.Key, catalog.AuditOptions{
		Require: in.Require, Kind: in.Kind, Filter: in.Filter(), Limit: in.Limit,
	})
}
