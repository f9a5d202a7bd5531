package harvest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/internal/engine"
	"github.com/stocktake/stocktake/internal/plan"
	"github.com/stocktake/stocktake/internal/stitch"
	"github.com/stocktake/stocktake/internal/texts"
)

// An ItemKind says what an item in the inbox asks.
type ItemKind string

// The kinds of item.
const (
	ItemRename ItemKind = "rename" // is this new asset that old one?
	ItemLinks  ItemKind = "links"  // which relation are these links?
)

// An InboxItem is something that only a person can decide.
type InboxItem struct {
	ID     string   `json:"id"`
	Kind   ItemKind `json:"kind"`
	Source string   `json:"source"`
	Reason string   `json:"reason"`
	// Old and New are the two assets of a rename.
	Old catalog.Key `json:"old,omitempty"`
	New catalog.Key `json:"new,omitempty"`
	At  time.Time   `json:"at,omitzero"`
	// Replaces is the description of New, if accepting would put that of Old in its place.
	Replaces string `json:"replaces,omitempty"`
	// Choices are the relations that held links could be, and Count how many wait.
	Choices []catalog.Relation `json:"choices,omitempty"`
	Count   int                `json:"count,omitempty"`
}

// DecidableWith reports whether somebody with these rights may accept or reject the item.
func (item InboxItem) DecidableWith(rights catalog.Rights) bool {
	if item.Kind == ItemLinks {
		return rights.Allows(catalog.ChangeModel, nil)
	}
	return rights.Allows(catalog.Curate, item.Old) && rights.Allows(catalog.Curate, item.New)
}

// Inbox lists what waits for a person: for one source or, with no code, for all. Somebody who may
// not open sources gets only what they may decide.
func (h *Harvester) Inbox(ctx context.Context, code string) (items []InboxItem, err error) {
	var rights catalog.Rights
	err = h.core.View(ctx, func(v *engine.View) error {
		if rights, err = v.Rights(ctx); err != nil {
			return err
		}
		if len(rights[catalog.Curate]) == 0 && !rights.Allows(catalog.ChangeModel, nil) {
			if err := v.Require(ctx, catalog.OpenSources); err != nil {
				return err
			}
		}
		if code != "" {
			if _, err := loadSource(ctx, v, code); err != nil {
				return err
			}
		}
		if items, err = renames(ctx, v); err != nil {
			return err
		}
		held, err := stitch.HeldLinks(ctx, v)
		for _, links := range held {
			items = append(items, InboxItem{
				ID: links.ID(), Kind: ItemLinks, Source: links.Source, Choices: links.Choices, Count: links.Count,
				Reason: fmt.Sprintf("%q links from a %s to a %s fit no single relation", links.Word, links.From, links.To),
			})
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(items, func(item InboxItem) bool {
		shown := rights.Allows(catalog.OpenSources, nil) || item.DecidableWith(rights)
		return !shown || code != "" && item.Source != code
	}), nil
}

// renames returns the proposals that are worth a person's time. Those that follow from one for their
// containers are not, and neither is a rename of a blank asset that the next whole sync will prove.
func renames(ctx context.Context, v *engine.View) (items []InboxItem, err error) {
	all, err := proposals.All(ctx, v)
	if err != nil {
		return nil, err
	}
	loaded, err := v.Peek(ctx, assetsOf(all)...)
	all = slices.DeleteFunc(all, func(p plan.Proposal) bool { return p.Overtaken(loaded.Node(p.Old), loaded.Node(p.New)) })
	pairs := map[[2]catalog.ID]bool{}
	var unproven []catalog.ID
	for _, p := range all {
		pairs[[2]catalog.ID{p.Old, p.New}] = true
		if p.Sign == plan.SignID {
			unproven = append(unproven, p.Old)
		}
	}
	archive := &archive{ctx: ctx, view: v, err: err}
	curated := plan.Curated(archive, unproven...)
	for _, p := range all {
		was, is := loaded.Node(p.Old), loaded.Node(p.New)
		implied := pairs[[2]catalog.ID{was.Parent, is.Parent}] && was.SourceName() == is.Name
		if implied || p.Sign == plan.SignID && !curated[p.Old] {
			continue
		}
		item := InboxItem{
			ID: p.ID.String(), Kind: ItemRename, Source: p.Source, Reason: p.Reason, At: p.At,
			Old: v.Key(loaded, p.Old), New: v.Key(loaded, p.New),
		}
		if kept, has := was.Curation().Description, is.Curation().Description; kept != "" && kept != has {
			item.Replaces = has
		}
		items = append(items, item)
	}
	return items, archive.err
}

func isHeldLinks(id string) bool { return strings.HasPrefix(id, "l") }

// shelved returns a proposal, open or accepted, that the actor may decide.
func shelved[T any](
	ctx context.Context, tx *engine.Tx, shelf engine.Shelf[T], id, what string, proposalOf func(T) plan.Proposal,
) (value T, err error) {
	if err := tx.RequireSomewhere(ctx, catalog.Curate); err != nil {
		return value, err
	}
	serial, _ := catalog.ParseSerial(id) // zero is the id of nothing
	value, found, err := shelf.Get(ctx, tx, serial.Sortable())
	if err == nil && !found {
		err = catalog.Errorf(catalog.ErrNotFound, "%q is not the id of %s", id, what)
	}
	if err != nil {
		return value, err
	}
	p := proposalOf(value)
	loaded, err := tx.Peek(ctx, p.Old, p.New)
	for _, asset := range []catalog.ID{p.Old, p.New} {
		if key := tx.Key(loaded, asset); err == nil && key != nil {
			err = tx.RequireOver(ctx, key, catalog.Curate)
		}
	}
	return value, err
}

func openProposal(ctx context.Context, tx *engine.Tx, id string) (plan.Proposal, error) {
	return shelved(ctx, tx, proposals, id, "anything in the inbox", func(p plan.Proposal) plan.Proposal { return p })
}

// Accept says yes to an item of the inbox. For a rename it does what [Harvester.Move] does. For
// held links, relation is the one chosen.
func (h *Harvester) Accept(ctx context.Context, id string, relation catalog.Relation) error {
	if isHeldLinks(id) {
		return h.changeMapping(ctx, id, nil, func(tx *engine.Tx, m stitch.Mapping) error {
			if relation == "" {
				return catalog.Errorf(catalog.ErrInvalid, "choose a relation for these links: one of %s",
					texts.List(m.Choices))
			}
			return decideHeld(ctx, tx, m, relation)
		})
	}
	return h.core.Update(ctx, func(tx *engine.Tx) error {
		p, err := openProposal(ctx, tx, id)
		if err != nil {
			return err
		}
		loaded, err := tx.Peek(ctx, p.Old, p.New)
		if err == nil && p.Overtaken(loaded.Node(p.Old), loaded.Node(p.New)) {
			err = errLapsed(id)
		}
		if err == nil {
			_, err = h.move(ctx, tx, acceptance{Proposal: p}, MoveOptions{})
		}
		return err
	})
}

// Reject says no to an item of the inbox. The two assets of a rename are not proposed again, and the
// old one goes through its source's policy at the next sync; held links stay undrawn.
func (h *Harvester) Reject(ctx context.Context, id string) error {
	if isHeldLinks(id) {
		return h.changeMapping(ctx, id, nil, func(tx *engine.Tx, m stitch.Mapping) error {
			return decideHeld(ctx, tx, m, "")
		})
	}
	return h.core.Update(ctx, func(tx *engine.Tx) error {
		p, err := openProposal(ctx, tx, id)
		if err != nil {
			return err
		}
		d, err := openDesk(ctx, tx, "", p.Source)
		if err != nil {
			return err
		}
		d.about = map[catalog.ID]bool{}
		d.withdraw(func(other plan.Proposal) bool { return other.ID == p.ID })
		_, err = d.save(ctx)
		return cmp.Or(err, rejected.Put(tx, pairName(p), true), refusals.Put(tx, p.ID.Sortable(), p))
	})
}

// decideHeld refuses an answer that comes after somebody else's.
func decideHeld(ctx context.Context, tx *engine.Tx, m stitch.Mapping, relation catalog.Relation) error {
	if mappingOf(m).Basis != BasisWaiting {
		return catalog.Errorf(catalog.ErrNotFound, "the links %s do not wait in the inbox: change the mapping of %s",
			m.ID(), m.Source)
	}
	_, err := stitch.Decide(ctx, tx, m.LinkSort, relation)
	return err
}

// undoRejection puts a rename back in the inbox, if one with that id was rejected.
func undoRejection(ctx context.Context, tx *engine.Tx, id string) (found bool, err error) {
	p, err := shelved(ctx, tx, refusals, id, "a rejection", func(p plan.Proposal) plan.Proposal { return p })
	if errors.Is(err, catalog.ErrNotFound) {
		return false, nil
	} else if err != nil {
		return true, err
	}
	loaded, err := tx.Peek(ctx, p.Old, p.New)
	if err == nil && p.Overtaken(loaded.Node(p.Old), loaded.Node(p.New)) {
		err = errLapsed(id)
	}
	if err != nil {
		return true, err
	}
	d, err := openDesk(ctx, tx, "", p.Source)
	if err != nil {
		return true, err
	}
	refusals.Remove(tx, p.ID.Sortable())
	rejected.Remove(tx, pairName(p))
	d.about, d.open = map[catalog.ID]bool{}, append(d.open, p)
	_, err = d.save(ctx)
	return true, err
}

func errLapsed(id string) error {
	return catalog.Errorf(catalog.ErrConflict,
		"proposal %s no longer holds: the old asset has returned, or one of the two is no more", id)
}
