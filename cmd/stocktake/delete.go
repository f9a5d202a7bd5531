package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/cmd/internal/display"
	"github.com/stocktake/stocktake/internal/stream"
)

func (a *app) deleteCommand() *cobra.Command {
	return &cobra.Command{
		Use: "delete KEY", Short: "Delete an asset and all that it holds",
		Long: "Delete an asset and all that it holds, whatever their status. They can be restored until they are purged.\n" +
			"A source that still shows them revives them: to keep them out, give it an --exclude pattern.",
		RunE: a.withKey(func(ctx context.Context, s *session, key catalog.Key) error {
			done, err := s.catalog.Delete(ctx, key)
			if err == nil {
				a.printDeletion(done)
			}
			return err
		}),
	}
}

func (a *app) printDeletion(done catalog.Deletion) {
	a.print(done, func() {
		a.out.Line("%s.", joinGiven("; ",
			"Deleted "+display.Count(done.Deleted, "asset")+when(done.Deleted > 0, ", which 'stocktake restore' brings back"),
			awaitingText(done.Awaiting), refusedText(done.Refused, done.Denied)))
		a.printKept(done.Kept, 0)
	})
}

func (a *app) printKept(kept []catalog.Kept, limit int) {
	if len(kept) > 0 {
		a.out.Text("")
	}
	table := a.out.Table("KEPT", "KIND", "WHY")
	for asset := range stream.First(limit, stream.Each(kept, nil)) {
		table.Row(asset.Key.String(), string(asset.Kind), asset.Reason)
	}
	table.End()
}

func awaitingText(n int) string { return when(n > 0, display.Number(n)+" wait for approval") }

// refusedText explains a count of refusals, of which some were for want of a permission.
func refusedText(refused, denied int) string {
	return joinGiven("; ",
		when(refused > denied, display.Number(refused-denied)+" hold something that stays, or wait for the inbox"),
		when(denied > 0, display.Number(denied)+" are not yours to delete"))
}

func (a *app) restoreCommand() *cobra.Command {
	return &cobra.Command{
		Use: "restore KEY", Short: "Bring back a deleted asset, with its curation and links",
		Long: "Bring back a deleted asset, and what was deleted inside it at the same time. 'stocktake ls -r --status deleted' lists them.",
		RunE: a.withKey(func(ctx context.Context, s *session, key catalog.Key) error {
			asset, err := s.catalog.Restore(ctx, key)
			if err == nil {
				a.printAsset(asset)
			}
			return err
		}),
	}
}

func (a *app) clearGoneCommand() *cobra.Command {
	var options catalog.ClearOptions
	var limit int
	cmd := &cobra.Command{
		Use: "clear-gone", Short: "Delete what has long been missing; a dry run without --apply",
		Example: `  stocktake clear-gone --source shop
  stocktake clear-gone --under shop.shop.sales --days 90 --apply`,
		RunE: a.withStore(func(ctx context.Context, s *session, _ []string) error {
			stop := a.working("looking for what has gone")
			cleared, err := s.catalog.ClearGone(ctx, options)
			stop()
			if err != nil {
				return err
			}
			if a.json {
				a.out.JSON(cleared)
			} else {
				a.out.Line("%s", clearingRule(options, cleared.Days))
				a.out.Text("")
				if err := lineListing().print(a, stream.First(limit, stream.Each(cleared.Lines, nil))); err != nil {
					return err
				}
				a.printCleared(cleared)
				a.printKept(cleared.Kept, limit)
			}
			if !cleared.Applied {
				a.say("This was a dry run, and nothing was written: --apply does it.")
			}
			return nil
		}),
	}
	cmd.Flags().StringVar(&options.Source, "source", "", "only the assets of the source with this `code`")
	needsValue(cmd.Flags(), "source")
	keyFlag(cmd, &options.Under, "under", "only at or under this key")
	wordFlag(cmd, &options.Kind, "kind", "only assets of this kind, with what is in them")
	optionalCountFlag(cmd, &options.Days, "days",
		"how many days an asset must have been missing (default: the gone-days setting)")
	acceptLossFlag(cmd, &options.AcceptLoss)
	cmd.Flags().BoolVar(&options.Apply, "apply", false, "do it")
	countFlag(cmd, &limit, "limit", "name at most this many of what goes, and of what stays; all of it goes regardless")
	return cmd
}

func clearingRule(options catalog.ClearOptions, days int) string {
	what, since := "asset", "for more than "+display.Count(days, "day")
	if options.Kind != "" {
		what = string(options.Kind)
	}
	if days == 0 {
		since = "however recently"
	}
	return joinGiven(" ", "Rule: delete every", what,
		when(options.Source != "", "of source "+options.Source),
		when(options.Under != nil, "at or under "+options.Under.String()),
		"that has been missing", since+when(options.AcceptLoss,
			", held or not")+". What a source still shows keeps its place.")
}

func (a *app) printCleared(c catalog.Cleared) {
	if len(c.Lines) > 0 {
		a.out.Text("")
	}
	table := a.out.Table()
	table.Row("cleared", display.Number(c.Cleared), when(!c.Applied, "would be, with --apply"))
	table.Row("held", display.Number(c.Held), joinGiven("; ", awaitingText(c.Awaiting),
		when(c.Held > c.Awaiting,
			"an absence lacks proof: settle what is named below; --accept-loss lifts every hold but that of a proposal")))
	table.Row("refused", display.Number(c.Refused), refusedText(c.Refused, c.Denied))
	table.Row("recent", display.Number(c.Recent), when(c.Recent > 0, "not missing for long enough"))
	table.End()
}

func (a *app) purgeCommand() *cobra.Command {
	return &cobra.Command{
		Use: "purge", Short: "Permanently remove the deleted assets and history past retention-days",
		Long: "Permanently remove the deleted assets and the history that are older than the retention-days setting.\n" +
			"Every sync ends with this. It removes no runs.",
		RunE: a.withStore(func(ctx context.Context, s *session, _ []string) error {
			settings, err := s.catalog.Settings(ctx)
			if err != nil {
				return err
			}
			purged, err := s.catalog.Purge(ctx)
			if err != nil {
				return err
			}
			a.print(purged, func() {
				a.out.Line("Purged %s and %s.", display.Count(purged.Assets, "deleted asset"),
					display.Count(purged.Changes, "change"))
			})
			if settings.RetentionDays == 0 {
				a.say("Everything is kept for ever: 'stocktake settings --retention-days N' sets a limit.")
			}
			return nil
		}),
	}
}
