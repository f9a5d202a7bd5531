package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/stocktake/stocktake/harvest/federation"
	"github.com/stocktake/stocktake/harvest/federation/record"
)

func (a *app) decisionsCommand() *cobra.Command {
	var q federation.DecisionQuery
	cmd := &cobra.Command{
		Use: "decisions", Short: "List the pairs of rows that people merged or kept apart",
		RunE: a.withHub(func(ctx context.Context, hub *federation.Hub, _ []string) error {
			return listing[record.Decision]{
				header: []string{"LINK", "LINK", "DECIDED"},
				row: func(d record.Decision) []string {
					return []string{linkName(d.A), linkName(d.B), when(d.Same, "the same") + when(!d.Same, "different")}
				},
				empty: "Nobody has decided about any rows.",
			}.print(a, hub.Decisions(ctx, q))
		}),
	}
	domainFlag(cmd, &q.Domain)
	limitFlag(cmd, &q.Limit)
	return cmd
}

func (a *app) undoDecisionCommand() *cobra.Command {
	return &cobra.Command{
		Use: "undo LINK LINK", Short: "Take back a merge, a rejection or a split of two rows",
		RunE: a.withLinks(func(ctx context.Context, hub *federation.Hub, links []record.RowLinkID) error {
			err := hub.Undo(ctx, links[0], links[1])
			if err == nil {
				a.print(map[string]record.RowLinkID{"a": links[0], "b": links[1]}, func() {
					a.out.Line("The decision is undone, and the rows are matched again.")
				})
			}
			return err
		}),
	}
}
