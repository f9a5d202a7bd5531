package main

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/cmd/internal/display"
	"github.com/stocktake/stocktake/lineage"
)

func (a *app) aliasShowCommand() *cobra.Command {
	var caller string
	cmd := &cobra.Command{
		Use:   "show ALIAS",
		Short: "Show an unmapped connection: its server, the systems that it may mean, and who asks for what",
		RunE: a.withStore(func(ctx context.Context, s *session, args []string) error {
			all, err := unmappedAs(ctx, s.graph, args[0], caller)
			if err != nil {
				return err
			}
			if len(all) == 0 {
				return catalog.Errorf(catalog.ErrNotFound, "no unmapped connection has that name: see 'stocktake alias list'")
			}
			for _, u := range all {
				a.print(u, func() { a.printUnmapped(u) })
			}
			return nil
		}),
	}
	callerFlag(cmd, &caller)
	return cmd
}

// unmappedAs returns the unmapped connections of that name: those of one caller, unless that is empty.
func unmappedAs(ctx context.Context, graph *lineage.Graph, alias, caller string) ([]lineage.Unmapped, error) {
	all, err := graph.Unmapped(ctx)
	return slices.DeleteFunc(all, func(u lineage.Unmapped) bool {
		return catalog.Fold(u.Alias) != catalog.Fold(alias) || caller != "" && u.Caller != caller
	}), err
}

func (a *app) printUnmapped(u lineage.Unmapped) {
	a.out.Fields(
		"alias", u.Alias, "caller", u.Caller, "status", string(u.Status), "count", display.Number(u.Count),
		"suggestion", u.Suggestion.String(), "set to", u.Means.String(),
	)
	connections := a.out.Table("TECHNOLOGY", "SERVER", "PORT", "DATABASE", "USER")
	for _, c := range u.Connections {
		if c != (catalog.Connection{Alias: c.Alias}) {
			connections.Row(c.Technology, cmp.Or(c.Account, c.Host), when(c.Port != 0, strconv.Itoa(c.Port)), c.Database, c.User)
		}
	}
	connections.End()
	fits := a.out.Table("SYSTEM", "HAS NAMES", "ONLY THERE", "COUNT")
	for _, fit := range u.Fits {
		only := when(fit.System != "", display.Number(fit.Only))
		fits.Row(cmp.Or(fit.System, "(none)"), display.Number(fit.Names), only, display.Number(fit.Count))
	}
	fits.End()
	asks := a.out.Table("ASKS FOR", "COUNT", "ASKED BY", "FITS")
	keys := func(list []catalog.Key) string { return display.List(mapped(list, catalog.Key.String)) }
	for _, name := range u.Asks {
		asks.Row(name.Name.String(), display.Number(name.Count), keys(name.AskedBy), keys(name.Candidates))
	}
	asks.End()
}
