package main

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/stocktake/stocktake/cmd/internal/display"
	"github.com/stocktake/stocktake/internal/stream"
	"github.com/stocktake/stocktake/lineage"
)

func (a *app) aliasCommand() *cobra.Command {
	return group("alias", "Say which system a connection means",
		a.aliasListCommand(), a.aliasShowCommand(), a.aliasSetCommand(), a.aliasRemoveCommand())
}

// A definedAlias has the caller and systems fields of an unmapped one, so that a script can read both.
type definedAlias struct {
	lineage.Alias
	Caller  string   `json:"caller"`
	Systems []string `json:"systems"`
}

func (a *app) printDefined(limit int, aliases []lineage.Alias, err error) error {
	rows := mapped(aliases, func(alias lineage.Alias) definedAlias {
		return definedAlias{alias, alias.Caller, []string{alias.System}}
	})
	return listing[definedAlias]{
		header: []string{"ALIAS", "CALLER", "MEANS", "SET"},
		row: func(d definedAlias) []string {
			return []string{
				d.Alias.Alias, cmp.Or(d.Caller, "(any)"), d.Target().String(),
				display.Time(d.SetAt) + " by " + string(d.SetBy),
			}
		},
		empty: "No alias is set.",
	}.print(a, stream.First(limit, stream.Each(rows, err)))
}

func (a *app) aliasListCommand() *cobra.Command {
	var defined bool
	var limit int
	cmd := &cobra.Command{
		Use: "list", Aliases: []string{"ls"},
		Short: "List the connections that are not fully mapped to a system, the most used first",
		RunE: a.withStore(func(ctx context.Context, s *session, _ []string) error {
			if defined {
				aliases, err := s.graph.Aliases(ctx)
				return a.printDefined(limit, aliases, err)
			}
			return listing[lineage.Unmapped]{
				header: []string{"ALIAS", "CALLER", "STATUS", "COUNT", "SYSTEMS", "SUGGESTION", "SET TO"},
				row: func(u lineage.Unmapped) []string {
					return []string{
						u.Alias, u.Caller, string(u.Status), display.Number(u.Count), display.List(u.Systems), u.Suggestion.String(),
						when(u.Means != nil, u.Means.String()+"; "+u.Names.String()),
					}
				},
				empty: "No connection is unmapped.",
			}.print(a, stream.First(limit, stream.Each(s.graph.Unmapped(ctx))))
		}),
	}
	cmd.Flags().BoolVar(&defined, "defined", false, "list the aliases that people have set instead")
	limitFlag(cmd, &limit)
	return cmd
}

// sayUnresolved warns of each alias that is set and leaves names unresolved.
func (a *app) sayUnresolved(ctx context.Context, graph *lineage.Graph) error {
	unmapped, err := graph.Unmapped(ctx)
	for _, u := range unmapped {
		if u.Means != nil {
			a.say("warning: the alias %s is set to %s, but for %s %s: see 'stocktake alias list'.",
				u.Alias, u.Means, u.Caller, u.Names)
		}
	}
	return err
}

func callerFlag(cmd *cobra.Command, into *string) {
	cmd.Flags().StringVar(into, "caller", "", "only for the source with this `code` (default: for all)")
	needsValue(cmd.Flags(), "caller")
}

func (a *app) aliasSetCommand() *cobra.Command {
	var alias lineage.Alias
	cmd := &cobra.Command{
		Use: "set ALIAS SYSTEM[.DATABASE]", Short: "Define an alias, and resolve its links at once",
		Long:    "Define an alias. ALIAS is a name or a connection string, of which only the address is kept.",
		Example: "  stocktake alias set WAREHOUSE_DSN shop.shop --caller etl",
		PreRunE: func(_ *cobra.Command, args []string) error {
			system, database, err := lineage.ParseTarget(args[1])
			if err != nil {
				return usagef("%v", err)
			}
			alias.Alias, alias.System, alias.Database = args[0], system, database
			return nil
		},
		RunE: a.withStore(func(ctx context.Context, s *session, _ []string) error {
			if alias.Caller != "" {
				if _, err := s.harvester.Source(ctx, alias.Caller); err != nil {
					return err
				}
			}
			set, err := s.graph.SetAlias(ctx, alias)
			if err := a.printDefined(0, []lineage.Alias{set}, err); err != nil {
				return err
			}
			if set.Names.Resolved < set.Names.Total {
				a.say("warning: the alias is set, but %s: 'stocktake alias list' shows where its tables are.", set.Names)
			} else {
				a.say("The alias is set, and %s.", set.Names)
			}
			return nil
		}),
	}
	callerFlag(cmd, &alias.Caller)
	return cmd
}

type removedAlias struct {
	Alias  string `json:"alias"`
	Caller string `json:"caller"`
	// Unmapped counts the references through it that the list of unmapped connections now has.
	Unmapped int `json:"unmapped"`
}

func (a *app) aliasRemoveCommand() *cobra.Command {
	var caller string
	cmd := &cobra.Command{
		Use: "remove ALIAS", Aliases: []string{"rm"}, Short: "Remove an alias, and resolve its links again",
		RunE: a.withStore(func(ctx context.Context, s *session, args []string) error {
			connection, err := lineage.ParseConnection(args[0])
			if err == nil {
				err = s.graph.RemoveAlias(ctx, args[0], caller)
			}
			if err != nil {
				return err
			}
			removed := removedAlias{Alias: connection.String(), Caller: caller}
			left, err := unmappedAs(ctx, s.graph, removed.Alias, caller)
			for _, u := range left {
				removed.Unmapped += u.Count
			}
			if err != nil {
				return err
			}
			a.print(removed, func() { a.out.Line("Removed the alias %s.", connection) })
			if removed.Unmapped > 0 {
				a.say("Without it the connection is not fully mapped, for %s: see 'stocktake alias list'.",
					display.Count(removed.Unmapped, "reference"))
			}
			return nil
		}),
	}
	callerFlag(cmd, &caller)
	return cmd
}
