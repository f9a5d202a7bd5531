package harvest

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/store"
	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/internal/engine"
	"github.com/stocktake/stocktake/scope"
)

const (
	passPush  = "push"
	phasePush = "pushing"
	// itemTimeout bounds the one item that a stopped push still finishes.
	itemTimeout = 2 * time.Minute
)

// PushOptions adjusts a push and its preview.
type PushOptions struct {
	// Overwrite replaces a value that somebody else gave a mapped tag. Without it that tag
	// is left, with a warning.
	Overwrite bool
	// Notify is as in [SyncOptions].
	Notify func(Run)
}

// A PushPreview is what a push would do now. Each line is a change whose Field is the tag.
type PushPreview struct {
	Lines []catalog.Line `json:"lines"`
	// Unread are the assets whose tags could not be read, or would be refused.
	Unread   []scope.Gap `json:"unread,omitempty"`
	Warnings []string    `json:"warnings,omitempty"`
}

// pushedTags holds what pushes have set, under the source's code, its server and the record's id.
const pushedTags = engine.Shelf[ours]("pushed-tags/")

// ours gives, for each asset of one record and each tag, the values that a push may have
// left there. There are two only while one is being written, or if the push died then.
type ours map[catalog.ID]map[string][]string

func (o ours) set(asset catalog.ID, tag string, values ...string) {
	if o[asset] == nil {
		o[asset] = map[string][]string{}
	}
	o[asset][tag] = values
	if len(values) == 0 {
		delete(o[asset], tag)
	}
	if len(o[asset]) == 0 {
		delete(o, asset)
	}
}

// A pushItem is an item that has, or had, tags to push.
type pushItem struct {
	connector.Taggable
	id     catalog.ID
	assets []pushAsset
	ours   ours
}

// A pushAsset is an item itself, or one of its columns.
type pushAsset struct {
	id     catalog.ID
	key    catalog.Key
	kind   catalog.Kind
	column string
	wanted map[string]string
}

// A pusher is signed in to a source, and knows what to push there.
type pusher struct {
	conn    *connector.Conn
	tagger  connector.Tagger
	taker   connector.TagTaker
	options PushOptions
	shelf   string // the prefix of its names in pushedTags
	items   []pushItem
}

func (h *Harvester) openPusher(ctx context.Context, source storedSource, options PushOptions) (_ *pusher, err error) {
	p := &pusher{options: options}
	if p.taker, err = h.tagTaker(source.Source); err != nil {
		return nil, err
	}
	if p.conn, err = h.connect(ctx, source); err != nil {
		return nil, err
	}
	// What was set in one account says nothing of another that the source is later pointed at.
	p.shelf = source.Code + "/" + strconv.FormatUint(xxh3.HashString(p.conn.Origin().Server), 36) + "/"
	if p.tagger, err = p.conn.Tagger(); err == nil {
		err = h.core.View(ctx, func(v *engine.View) error { return p.gather(ctx, v, source.Source) })
	}
	if err != nil {
		return nil, errors.Join(err, p.conn.Close())
	}
	return p, nil
}

func (p *pusher) gather(ctx context.Context, v *engine.View, source Source) error {
	rules, _, err := tagMaps.Get(ctx, v, source.Code)
	if err != nil {
		return err
	}
	shelved, err := pushedTags.List(ctx, v, catalog.EntryQuery{Prefix: p.shelf})
	if err != nil {
		return err
	}
	if len(rules)+len(shelved) == 0 {
		return catalog.Errorf(catalog.ErrInvalid, "source %s has no tag map: add a rule to it first", source.Code)
	}
	earlier := map[string]ours{}
	for _, entry := range shelved {
		earlier[entry.Name] = entry.Value
	}
	filter, err := source.filter()
	if err != nil {
		return err
	}
	system, err := v.Lookup(ctx, catalog.Key{source.System})
	if err != nil {
		return fmt.Errorf("sync source %s before pushing to it: %w", source.Code, err)
	}
	ids, err := v.RecordsIn(ctx, system)
	if err != nil {
		return err
	}
	err = v.Each(ctx, ids[1:], func(rec *catalog.Record, key catalog.Key) error {
		item := pushItem{id: rec.ID, ours: ours{}}
		maps.Copy(item.ours, earlier[p.shelf+rec.ID.String()])
		consider := func(n *store.Node, column string) {
			wanted, claim := rules.tagsFor(n), n.Claim(source.Code)
			if len(wanted)+len(item.ours[n.ID]) == 0 || n.Status != catalog.Present || claim == nil || claim.Absence != nil {
				return
			}
			if key := rec.KeyOf(n, key); filter.Locate(key.Place()) == scope.Inside {
				item.assets = append(item.assets, pushAsset{n.ID, key, n.Kind, column, wanted})
			}
		}
		consider(&rec.Node, "")
		for i := range rec.Fields {
			if field := &rec.Fields[i]; field.Parent == rec.ID {
				consider(field, field.Name)
			}
		}
		if len(item.assets) > 0 {
			item.Taggable = connector.Taggable{Place: key.Place(), Kind: rec.Kind, TableType: rec.Attributes().Get(catalog.AttrTableType)}
			p.items = append(p.items, item)
		}
		return nil
	})
	slices.SortFunc(p.items, func(a, b pushItem) int { return slices.Compare(a.Place, b.Place) })
	return err
}

// A tagChange sets one tag, or unsets it if the new value is empty.
type tagChange struct {
	asset         pushAsset
	tag, old, new string
}

func (c tagChange) line() catalog.Line {
	return catalog.Line{Op: catalog.OpChange, Key: c.asset.key, Kind: c.asset.kind, Asset: c.asset.id, Field: c.tag, Old: c.old, New: c.new}
}

func (c tagChange) refused(why error) scope.Gap {
	return scope.Gap{Place: c.asset.key.Place(), Reason: fmt.Sprintf("tag %s: %v", c.tag, why)}
}

// current returns the tags that an item has now, by column and name.
func (p *pusher) current(ctx context.Context, item pushItem) (map[[2]string]string, error) {
	tags, err := p.tagger.Tags(ctx, item.Taggable)
	values := make(map[[2]string]string, len(tags))
	for _, tag := range tags {
		values[[2]string{tag.Column, tag.Name}] = tag.Value
	}
	return values, err
}

// plan works out the differences of one item, for a preview and a push alike. It adds what
// it passes over to notes, and forgets the tags that somebody else has changed since.
func (p *pusher) plan(ctx context.Context, item pushItem, notes *PushPreview) (changes []tagChange) {
	current, err := p.current(ctx, item)
	if err != nil {
		notes.Unread = append(notes.Unread, scope.Gap{Place: item.Place, Reason: "reading its tags: " + err.Error()})
		return nil
	}
	for _, asset := range item.assets {
		tags := slices.AppendSeq(slices.Collect(maps.Keys(asset.wanted)), maps.Keys(item.ours[asset.id]))
		slices.Sort(tags)
		refused := false
		for _, tag := range slices.Compact(tags) {
			value, isSet := current[[2]string{asset.column, tag}]
			change := tagChange{asset, tag, value, asset.wanted[tag]}
			isOurs := isSet && slices.Contains(item.ours[asset.id][tag], value)
			if item.ours.set(asset.id, tag); isOurs {
				item.ours.set(asset.id, tag, value)
			}
			switch err := p.taker.CheckTagValue(change.new); {
			case change.new == value, change.new == "" && !isOurs:
			case err != nil:
				notes.Unread, refused = append(notes.Unread, change.refused(err)), true
			case isSet && !isOurs && !p.options.Overwrite:
				notes.Warnings = append(notes.Warnings, fmt.Sprintf(
					"somebody else set %s on %s to %q, so it was not set to %q: overwrite it, or change the map",
					tag, asset.key, value, change.new))
			default:
				changes = append(changes, change)
			}
		}
		// A tag stays until the one that may replace it can be set, since both may mask data.
		if refused {
			changes = slices.DeleteFunc(changes, func(c tagChange) bool { return c.asset.id == asset.id && c.new == "" })
		}
	}
	return changes
}

// PreviewPush reads the tags of a source and says what [Harvester.Push] would change. It
// writes nothing, there or here.
func (h *Harvester) PreviewPush(ctx context.Context, code string, options PushOptions) (PushPreview, error) {
	source, err := h.runnable(ctx, code)
	if err != nil {
		return PushPreview{}, err
	}
	p, err := h.openPusher(ctx, source, options)
	if err != nil {
		return PushPreview{}, err
	}
	defer p.conn.Close()
	preview := PushPreview{Lines: []catalog.Line{}}
	for _, item := range p.items {
		for _, change := range p.plan(ctx, item, &preview) {
			preview.Lines = append(preview.Lines, change.line())
		}
		if ctx.Err() != nil {
			return PushPreview{}, context.Cause(ctx)
		}
	}
	return preview, nil
}

// Push makes the tags of a source what its tag map says, and unsets only what an earlier push
// set. The run has a line for each change that was read back, and ends [Partial] if one was
// refused. It is stopped, and finds its source busy, as a sync does.
func (h *Harvester) Push(ctx context.Context, code string, options PushOptions) (Run, error) {
	r := &runner{ledger: &ledger{h: h, notify: options.Notify}}
	err := r.start(ctx, func(tx *engine.Tx) error {
		if err := r.begin(ctx, tx, code, KindPush); err != nil {
			return err
		}
		_, err := h.tagTaker(r.source.Source)
		return err
	})
	if err != nil {
		return Run{}, err
	}
	ctx, leave := r.attend(ctx)
	defer leave()
	err = r.push(ctx, options)
	// The lease goes back to the last sync, so that the next can still carry on from it.
	if returnErr := r.commit(context.WithoutCancel(ctx), func(tx *engine.Tx) error {
		if leases.Remove(tx, code); r.previous.ID == 0 {
			return nil
		}
		return leases.Put(tx, code, r.previous.ID)
	}); err == nil {
		err = returnErr
	}
	return r.close(ctx, err)
}

func (r *runner) push(ctx context.Context, options PushOptions) error {
	p, err := r.h.openPusher(ctx, r.source, options)
	if err != nil {
		return err
	}
	defer p.conn.Close()
	for done, item := range p.items {
		r.advance(func(at *Progress) {
			at.Phase, at.Container, at.Done, at.Total = phasePush, item.Place.String(), done, len(p.items)
		})
		if err := r.pushItem(ctx, p, item); err != nil {
			return err
		}
	}
	r.advance(func(at *Progress) { at.Done = len(p.items) })
	return nil
}

func (r *runner) pushItem(ctx context.Context, p *pusher, item pushItem) error {
	var notes PushPreview
	started, before := r.h.core.Now(), fmt.Sprint(item.ours)
	changes := p.plan(ctx, item, &notes)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	remember := func(tx *engine.Tx) error {
		if pushedTags.Remove(tx, p.shelf+item.id.String()); len(item.ours) == 0 {
			return nil
		}
		return pushedTags.Put(tx, p.shelf+item.id.String(), item.ours)
	}
	ctx = context.WithoutCancel(ctx)
	if len(changes) > 0 {
		// What is about to be set is stored first, so that no crash leaves a tag that we disown.
		for _, c := range changes {
			if c.new != "" {
				item.ours.set(c.asset.id, c.tag, append(item.ours[c.asset.id][c.tag], c.new)...)
			}
		}
		if err := r.commit(ctx, remember); err != nil {
			return err
		}
		p.apply(ctx, item, changes, &notes)
	}
	r.run.couldNotRead(notes.Unread...)
	r.run.warn(notes.Warnings...)
	if len(changes) == 0 && fmt.Sprint(item.ours) == before {
		return nil
	}
	return r.commit(ctx, func(tx *engine.Tx) error {
		return r.pass(tx, Pass{Kind: passPush, Container: item.Place.String(), Started: started}, func() error {
			for _, line := range notes.Lines {
				r.addLine(tx, line)
			}
			return remember(tx)
		})
	})
}

// apply makes the changes, reads them back, and adds to notes what came of each.
func (p *pusher) apply(ctx context.Context, item pushItem, changes []tagChange, notes *PushPreview) {
	ctx, cancel := context.WithTimeout(ctx, itemTimeout)
	defer cancel()
	tags := make([]connector.Tag, len(changes))
	for i, c := range changes {
		tags[i] = connector.Tag{Column: c.asset.column, Name: c.tag, Value: c.new}
	}
	errs := p.tagger.SetTags(ctx, item.Taggable, tags)
	current, err := p.current(ctx, item)
	if err != nil {
		reason := "its tags may have been changed, but could not be read back: " + err.Error()
		notes.Unread = append(notes.Unread, scope.Gap{Place: item.Place, Reason: reason})
		return
	}
	for i, c := range changes {
		value := current[[2]string{c.asset.column, c.tag}]
		item.ours.set(c.asset.id, c.tag, slices.DeleteFunc(item.ours[c.asset.id][c.tag], func(v string) bool { return v != value })...)
		switch {
		case value == c.new:
			notes.Lines = append(notes.Lines, c.line())
		case errs[i] != nil:
			notes.Unread = append(notes.Unread, c.refused(errs[i]))
		default:
			notes.Unread = append(notes.Unread, c.refused(fmt.Errorf("the change to %q was accepted, but %q was read back", c.new, value)))
		}
	}
}
