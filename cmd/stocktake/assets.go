package main

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/cmd/internal/display"
)

func assetListing() listing[catalog.Asset] {
	return listing[catalog.Asset]{
		header: []string{"KEY", "KIND", "STATUS", "DETAIL"},
		row: func(asset catalog.Asset) []string {
			return []string{asset.Key.String(), string(asset.Kind), asset.Status.Shown(asset.MissingSince), assetDetail(asset)}
		},
	}
}

// ownName returns what an asset is called, where its key does not say so.
func ownName(asset catalog.Asset) string {
	return when(asset.Name != asset.Key[len(asset.Key)-1], asset.Name)
}

func assetDetail(asset catalog.Asset) string {
	return joinGiven("  ",
		ownName(asset),
		asset.Attributes.Get(catalog.AttrType),
		when(len(asset.Tags) > 0, "["+display.List(asset.Tags)+"]"),
		display.Brief(cmp.Or(asset.Description, asset.Attributes.Get(catalog.AttrDescription))),
	)
}

func (a *app) lsCommand() *cobra.Command {
	var options catalog.ListOptions
	cmd := &cobra.Command{
		Use: "ls [KEY]", Short: "List what is in an asset, or the systems",
		Example: `  stocktake ls shop.shop.sales
  stocktake ls -r --kind table --status missing`,
		RunE: a.withKey(func(ctx context.Context, s *session, key catalog.Key) error {
			empty := "There is nothing here."
			switch filtered := options.Kind != "" || options.Status != ""; {
			case filtered:
				empty = "Nothing matches" + when(!options.Recursive, " at this level: -r looks at every level") + "."
			case key == nil:
				empty = "The catalogue is empty: 'stocktake sync' fills it."
			}
			return assetListing().ifEmpty(empty).print(a, s.catalog.List(ctx, key, options))
		}),
	}
	cmd.Flags().BoolVarP(&options.Recursive, "recursive", "r", false, "list all descendants")
	wordFlag(cmd, &options.Kind, "kind", "only assets of this kind, such as table or column")
	choiceFlag(cmd, &options.Status, "status", "only such assets", catalog.Present, catalog.Missing, catalog.Referenced, catalog.Deleted)
	keyFlag(cmd, &options.After, "after", "start after the last key of the previous page")
	limitFlag(cmd, &options.Limit)
	return cmd
}

func (a *app) searchCommand() *cobra.Command {
	var options catalog.SearchOptions
	cmd := &cobra.Command{
		Use: "search WORDS...", Short: "Find assets by name, comment or what people wrote",
		Long: "Find assets, best first. Every word must begin a word of the name, the source's comment or what people wrote.",
		Example: `  stocktake search customer email
  stocktake search sales.orders --kind table --limit 5`,
		RunE: a.withStore(func(ctx context.Context, s *session, words []string) error {
			return assetListing().ifEmpty("Nothing matches.").print(a, s.catalog.Search(ctx, strings.Join(words, " "), options))
		}),
	}
	wordFlag(cmd, &options.Kind, "kind", "only assets of this kind, such as table or column")
	choiceFlag(cmd, &options.Status, "status", "only such assets", catalog.Present, catalog.Missing, catalog.Referenced)
	keyFlag(cmd, &options.Under, "under", "only at or under this key")
	limitFlag(cmd, &options.Limit)
	return cmd
}

func (a *app) showCommand() *cobra.Command {
	return &cobra.Command{
		Use: "show KEY", Short: "Show an asset: what people wrote, and what its sources say",
		Long: "Show an asset. A key that it had before a rename finds it too.",
		RunE: a.withKey(func(ctx context.Context, s *session, key catalog.Key) error {
			asset, err := s.catalog.Get(ctx, key)
			if err != nil {
				return err
			}
			if a.printAsset(asset); a.json {
				return nil
			}
			if len(asset.Attributes) > 0 {
				var fields []string
				for _, attribute := range asset.Attributes {
					fields = append(fields, "  "+attribute.Name, attribute.Value)
				}
				a.out.Text("")
				a.out.Line("At the source:")
				a.out.Fields(fields...)
			}
			if !asset.Kind.Tabular() {
				return nil
			}
			a.out.Text("")
			return listing[catalog.Asset]{
				header: []string{"COLUMN", "STATUS", "DETAIL"},
				row: func(column catalog.Asset) []string {
					return []string{column.Key[len(asset.Key):].String(), column.Status.Shown(column.MissingSince), assetDetail(column)}
				},
			}.print(a, s.catalog.List(ctx, asset.Key, catalog.ListOptions{Recursive: true}))
		}),
	}
}

func (a *app) printAsset(asset catalog.Asset) {
	a.print(asset, func() {
		a.out.Fields(
			"key", display.Printable(asset.Key.String()),
			"name", display.Printable(ownName(asset)),
			"kind", string(asset.Kind),
			"status", asset.Status.Shown(asset.MissingSince)+
				when(!asset.MissingSince.IsZero(), " since "+display.Time(asset.MissingSince)),
			"held", asset.Held.String(),
			"id", asset.ID.String(),
			"sources", display.List(asset.Sources),
			"put by", display.List(asset.PutBy),
			"catalogued by", when(!slices.Equal(asset.Sources, []string{asset.CataloguedBy}), asset.CataloguedBy),
			"description", asset.Description,
			"tags", display.List(asset.Tags),
			"owners", display.List(asset.Owners),
			"terms", display.List(asset.Terms),
		)
	})
}

func (a *app) annotateCommand() *cobra.Command {
	var edit catalog.Annotation
	cmd := &cobra.Command{
		Use: "annotate KEY", Short: "Write a description, tags, owners or glossary terms",
		Long: "Edit what people wrote about an asset. No sync ever changes it. Tags, owners and terms are added to those it has.",
		Example: `  stocktake annotate shop.shop.sales.orders --description 'One row an order' --tag gold --owner sales
  stocktake annotate shop.shop.sales.orders --remove-tag gold`,
		RunE: a.withKey(func(ctx context.Context, s *session, key catalog.Key) error {
			asset, err := s.catalog.Annotate(ctx, key, edit)
			if err == nil {
				a.printAsset(asset)
			}
			return err
		}),
	}
	addFlag(cmd, &edit.Description, "description", "text", "replace the description; '' removes it",
		func(text string) (*string, error) { return &text, nil })
	mayHoldSecret(cmd.Flags(), "description")
	lists := map[string]*catalog.ListEdit{"tag": &edit.Tags, "owner": &edit.Owners, "term": &edit.Terms}
	for name, list := range lists {
		cmd.Flags().StringArrayVar(&list.Add, name, nil, "add this `"+name+"` (repeatable)")
		cmd.Flags().StringArrayVar(&list.Remove, "remove-"+name, nil, "remove this `"+name+"` (repeatable)")
		mayHoldSecret(cmd.Flags(), name, "remove-"+name)
		needsValue(cmd.Flags(), name, "remove-"+name)
		cmd.Flags().BoolVar(&list.Clear, "clear-"+name+"s", false, "remove every "+name+" that this command does not add")
	}
	cmd.PreRunE = func(*cobra.Command, []string) error {
		edits := edit.Description != nil
		for _, list := range lists {
			edits = edits || list.Clear || len(list.Add)+len(list.Remove) > 0
		}
		if !edits {
			return usagef("there is nothing to write: give --description, --tag, --owner or --term")
		}
		return nil
	}
	return cmd
}
