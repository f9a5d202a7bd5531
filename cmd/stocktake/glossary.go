package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/model"
	"github.com/stocktake/stocktake/cmd/internal/display"
	"github.com/stocktake/stocktake/internal/stream"
)

// A vocabulary is the properties, the terms or the tags, whose commands differ little.
type vocabulary[T interface{ Version() catalog.Version }] struct {
	*app
	noun    string
	listing listing[T]
	fields  func(T) []string
	named   func(name string) T
	// These are methods of the catalogue.
	all           func(*catalog.Catalog, context.Context) ([]T, error)
	get           func(*catalog.Catalog, context.Context, string) (T, error)
	set           func(*catalog.Catalog, context.Context, T, ...catalog.Version) (T, error)
	rename, merge func(*catalog.Catalog, context.Context, string, string) (T, error)
	remove        func(*catalog.Catalog, context.Context, string, catalog.RemoveOptions) (int, error)
}

func (v vocabulary[T]) show(value T, err error) error {
	if err == nil {
		v.print(value, func() { v.out.Fields(v.fields(value)...) })
	}
	return err
}

// setting changes only what edit does, and fails rather than undo what somebody wrote meanwhile.
func (v vocabulary[T]) setting(edit func(*T)) runFunc {
	return func(cmd *cobra.Command, args []string) error {
		ctx := cmd.Context()
		var misses []catalog.NearMiss
		err := v.show(creating(ctx, v.app, func(s *session) (T, error) {
			value, err := v.get(s.catalog, ctx, args[0])
			read := value.Version()
			if errors.Is(err, catalog.ErrNotFound) {
				value, read, misses = v.named(args[0]), catalog.NoVersion, s.nearMisses(ctx, map[string][]string{v.noun: args})
			} else if err != nil {
				return value, err
			}
			edit(&value)
			return v.set(s.catalog, ctx, value, read)
		}))
		for i := 0; i < len(misses) && err == nil; i++ {
			v.sayNew(misses[i])
		}
		return err
	}
}

func (v vocabulary[T]) commands(set *cobra.Command) []*cobra.Command {
	var options catalog.RemoveOptions
	remove := &cobra.Command{
		Use: "remove NAME", Short: "Remove a " + v.noun,
		RunE: v.withCode(func(ctx context.Context, s *session, name string) error {
			assets, err := v.remove(s.catalog, ctx, name, options)
			if err == nil {
				v.say("Removed the %s %s%s.", v.noun, name, when(assets > 0, ", and took it off "+display.Count(assets, "asset")))
			}
			return err
		}),
	}
	remove.Flags().BoolVar(&options.Force, "force", false, "also take it off the assets that it is written on")
	commands := []*cobra.Command{set, {
		Use: "list", Short: "List them",
		RunE: v.withStore(func(ctx context.Context, s *session, _ []string) error {
			empty := "There are none: 'stocktake " + v.noun + " set NAME' defines one."
			return v.listing.ifEmpty(empty).print(v.app, stream.Each(v.all(s.catalog, ctx)))
		}),
	}, {
		Use: "show NAME", Short: "Show how a " + v.noun + " is defined",
		RunE: v.withCode(func(ctx context.Context, s *session, name string) error { return v.show(v.get(s.catalog, ctx, name)) }),
	}}
	if v.rename != nil {
		commands = append(commands, &cobra.Command{
			Use: "rename NAME NEWNAME", Short: "Rename a " + v.noun + ", on every asset",
			RunE: v.withStore(func(ctx context.Context, s *session, args []string) error {
				return v.show(v.rename(s.catalog, ctx, args[0], args[1]))
			}),
		}, &cobra.Command{
			Use: "merge NAME INTO", Short: "Make a " + v.noun + " a synonym of another, which takes over its assets",
			RunE: v.withStore(func(ctx context.Context, s *session, args []string) error {
				return v.show(v.merge(s.catalog, ctx, args[0], args[1]))
			}),
		})
	}
	return append(commands, remove)
}

func setIfGiven[T any](into, given *T) {
	if given != nil {
		*into = *given
	}
}

func replaceIfGiven[T ~string](into *[]T, values []string) {
	if values != nil {
		*into = typed[T](given(append([]string{}, values...)))
	}
}

const keepsTheRest = " What the flags leave out stays as it is. A flag that repeats replaces its list, and '' clears it."

func (a *app) termCommand() *cobra.Command {
	type term = catalog.GlossaryTerm
	v := vocabulary[term]{
		app: a, noun: "term", named: func(name string) term { return term{Name: name} },
		all: (*catalog.Catalog).Terms, get: (*catalog.Catalog).Term, set: (*catalog.Catalog).SetTerm,
		rename: (*catalog.Catalog).RenameTerm, merge: (*catalog.Catalog).MergeTerms, remove: (*catalog.Catalog).RemoveTerm,
		listing: listing[term]{
			header: []string{"TERM", "ASSETS", "PARENT", "SYNONYMS", "DEFINITION"},
			row: func(t term) []string {
				return []string{t.Name, display.Number(t.Count), t.Parent, model.JoinLabels(t.Synonyms), display.Brief(t.Definition)}
			},
		},
		fields: func(t term) []string {
			return []string{
				"term", t.Name, "definition", t.Definition, "synonyms", model.JoinLabels(t.Synonyms),
				"parent", t.Parent, "owners", model.JoinLabels(t.Owners),
			}
		},
	}
	var definition, parent *string
	var synonyms, owners []string
	set := &cobra.Command{
		Use: "set NAME", Short: "Define a term, or change it", Long: "Define a term, or change it." + keepsTheRest,
		Example: "  stocktake term set Customer --definition 'Somebody who has paid for an order' --synonym client",
		RunE: v.setting(func(t *term) {
			setIfGiven(&t.Definition, definition)
			setIfGiven(&t.Parent, parent)
			replaceIfGiven(&t.Synonyms, synonyms)
			replaceIfGiven(&t.Owners, owners)
		}),
	}
	textFlag(set, &definition, "definition", "what it means")
	textFlag(set, &parent, "parent", "the broader term; '' removes it")
	set.Flags().StringArrayVar(&synonyms, "synonym", nil, "another `word` for it, which search knows too (repeatable)")
	set.Flags().StringArrayVar(&owners, "owner", nil, "`who` looks after the definition (repeatable)")
	return group("term", "Keep the glossary", v.commands(set)...)
}

func (a *app) tagCommand() *cobra.Command {
	type tag = catalog.Tag
	v := vocabulary[tag]{
		app: a, noun: "tag", named: func(name string) tag { return tag{Name: name} },
		all: (*catalog.Catalog).Tags, get: (*catalog.Catalog).Tag, set: (*catalog.Catalog).SetTag,
		rename: (*catalog.Catalog).RenameTag, merge: (*catalog.Catalog).MergeTags, remove: (*catalog.Catalog).RemoveTag,
		listing: listing[tag]{
			header: []string{"TAG", "ASSETS", "SPREADS", "MATCHES", "DESCRIPTION"},
			row: func(t tag) []string {
				return []string{
					t.Name, display.Number(t.Count), when(t.Spread, "yes"), display.Brief(display.List(t.Match)), display.Brief(t.Description),
				}
			},
		},
		fields: func(t tag) []string {
			return []string{
				"tag", t.Name, "description", t.Description, "synonyms", model.JoinLabels(t.Synonyms),
				"matches", display.List(t.Match), "of kinds", display.List(t.Kinds), "spreads", when(t.Spread, "yes"),
			}
		},
	}
	var description *string
	var spread *bool
	var synonyms, match, kinds []string
	set := &cobra.Command{
		Use: "set NAME", Short: "Describe a tag, or let it follow names and lineage",
		Long: "Describe a tag, or let it follow names and lineage." + keepsTheRest,
		Example: `  stocktake tag set pii --description 'Personal data' --match '*email*' --match '*phone*' --kind column --spread
  stocktake tag set pii --spread=false`,
		RunE: v.setting(func(t *tag) {
			setIfGiven(&t.Description, description)
			setIfGiven(&t.Spread, spread)
			replaceIfGiven(&t.Synonyms, synonyms)
			replaceIfGiven(&t.Match, match)
			replaceIfGiven(&t.Kinds, kinds)
		}),
	}
	textFlag(set, &description, "description", "what it means")
	set.Flags().StringArrayVar(&match, "match", nil, "give it to what has a name like this `pattern`, or with dots a key like it (repeatable)")
	set.Flags().StringArrayVar(&kinds, "kind", nil, "let the patterns match only this `kind` of asset (repeatable)")
	set.Flags().StringArrayVar(&synonyms, "synonym", nil, "another `name` for it, such as one that a source uses (repeatable)")
	switchFlag(set, &spread, "spread", "give it to every column that is derived from one that has it")
	return group("tag", "Describe, rename and merge tags", v.commands(set)...)
}

func (a *app) propertyCommand() *cobra.Command {
	type property = catalog.Property
	typeOf := func(p property) string { return string(p.Type) + when(p.Many, ", many") }
	v := vocabulary[property]{
		app: a, noun: "property", named: func(name string) property { return property{Name: name} },
		all: (*catalog.Catalog).Properties, get: (*catalog.Catalog).Property, set: (*catalog.Catalog).SetProperty,
		remove: (*catalog.Catalog).RemoveProperty,
		listing: listing[property]{
			header: []string{"PROPERTY", "TYPE", "FOR", "CHOICES", "DESCRIPTION"},
			row: func(p property) []string {
				return []string{p.Name, typeOf(p), display.List(p.Kinds), display.Brief(model.JoinLabels(p.Choices)), display.Brief(p.Description)}
			},
		},
		fields: func(p property) []string {
			return []string{
				"property", p.Name, "type", typeOf(p), "description", p.Description,
				"choices", model.JoinLabels(p.Choices), "for", display.List(p.Kinds),
			}
		},
	}
	var ofType catalog.PropertyType
	var description *string
	var many *bool
	var choices, kinds []string
	set := &cobra.Command{
		Use: "set NAME", Short: "Define a property, or change it",
		Long: "Define a property, or change it, if the values that assets have still fit." + keepsTheRest,
		Example: `  stocktake property set tier --type number --kind table --kind view
  stocktake property set region --type choice --choice eu --choice us --many`,
		RunE: v.setting(func(p *property) {
			if ofType != "" && ofType != p.Type {
				p.Type, p.Choices = ofType, nil
			}
			setIfGiven(&p.Description, description)
			setIfGiven(&p.Many, many)
			replaceIfGiven(&p.Choices, choices)
			replaceIfGiven(&p.Kinds, kinds)
		}),
	}
	choiceFlag(set, &ofType, "type", "what it holds", model.PropertyTypes()...)
	textFlag(set, &description, "description", "what it means")
	set.Flags().StringArrayVar(&choices, "choice", nil, "a `value` that a choice may have, lowest first (repeatable)")
	set.Flags().StringArrayVar(&kinds, "kind", nil, "allow it only on this `kind` of asset (repeatable)")
	switchFlag(set, &many, "many", "let an asset have several values")
	return group("property", "Define typed fields for people to fill in", v.commands(set)...)
}
