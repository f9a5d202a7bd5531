package federation

import (
	"context"
	"errors"
	"slices"
	"strconv"

	"github.com/google/uuid"
	"github.com/zeebo/xxh3"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/harvest/federation/record"
	"github.com/stocktake/stocktake/internal/engine"
	"github.com/stocktake/stocktake/reconcile/match"
)

const (
	models = engine.Shelf[match.Model]("federation/models/")
	// journal is a ring, for each domain, of the last steps of its linker.
	journal = engine.Shelf[step]("federation/journal/")

	journalLength = 512
	// maxJournalled is the size of step past which other processes build a new linker instead.
	maxJournalled = 1000
	// fewestToTrain is how many rows it takes for fitted weights to beat the defaults.
	fewestToTrain = 500
)

// A cache is a domain's linker as it was at some version of the head.
type cache struct {
	linker  *match.Linker
	fields  []match.Field
	version uint64
	// replaying holds the ids to give out while a step is repeated, and made those given out since
	// the last step.
	replaying, made []match.EntityID
}

func (c *cache) newID() match.EntityID {
	if len(c.replaying) > 0 {
		id := c.replaying[0]
		c.replaying = c.replaying[1:]
		return id
	}
	// These ascend, so a merge of equals keeps the older id, and new records are stored together.
	c.made = append(c.made, match.EntityID(uuid.Must(uuid.NewV7()).String()))
	return c.made[len(c.made)-1]
}

// A step is a put or a delete that another process can repeat on its own linker.
type step struct {
	Version uint64             `json:"version"`
	Put     []record.RowLinkID `json:"put,omitempty"`
	Delete  []record.RowLinkID `json:"delete,omitempty"`
	IDs     []match.EntityID   `json:"ids,omitempty"`
	// Outcome is a fingerprint of the change. A repeat that gives another is not trusted.
	Outcome uint64 `json:"outcome"`
}

func stepName(domain string, version uint64) string {
	return domain + "/" + strconv.FormatUint(version%journalLength, 10)
}

// fingerprint adds hashes, so that the order of the lists does not count.
func fingerprint(c match.Change) (sum uint64) {
	for _, a := range c.Assigned {
		sum += xxh3.HashString(a.Key.ID + "=" + string(a.Entity))
	}
	for _, r := range c.Reviews {
		sum += xxh3.HashString("+" + pairName(r.Pair))
	}
	for _, p := range c.Settled {
		sum += xxh3.HashString("-" + pairName(p))
	}
	return sum
}

// loadLinker brings the domain's linker up to what is stored.
func (w *work) loadLinker(ctx context.Context) error {
	if w.cache != nil {
		return nil
	}
	c := w.hub.linkers[w.domain]
	delete(w.hub.linkers, w.domain)
	current, err := w.catchUp(ctx, c)
	if err == nil && !current {
		c, err = w.rebuild(ctx)
	}
	if err == nil {
		w.cache = c
	}
	return err
}

// catchUp repeats the steps that other processes took, and reports whether that worked.
func (w *work) catchUp(ctx context.Context, c *cache) (bool, error) {
	if c == nil || c.version > w.head.Version || w.head.Version-c.version > journalLength {
		return false, nil
	}
	// Books of its own, since this transaction may have changed the links in hand.
	stored := books{view: w.view, cipher: w.cipher, links: map[record.RowLinkID]*link{}}
	for c.version < w.head.Version {
		s, _, err := journal.Get(ctx, w.tx, stepName(w.domain, c.version+1))
		if err != nil || s.Version != c.version+1 {
			return false, err
		}
		if err := stored.loadLinks(ctx, s.Put...); err != nil {
			return false, err
		}
		var put []*link
		for _, id := range s.Put {
			if put = append(put, stored.live(id)); stored.live(id) == nil {
				return false, nil
			}
		}
		c.replaying = s.IDs
		change, err := c.take(put, s.Delete)
		if err != nil || fingerprint(change) != s.Outcome {
			return false, err
		}
		c.version, c.replaying, c.made = s.Version, nil, nil
	}
	return true, nil
}

// take puts links, or else deletes some.
func (c *cache) take(put []*link, deleted []record.RowLinkID) (match.Change, error) {
	if len(deleted) > 0 {
		return c.linker.Delete(matchKeys(deleted)...), nil
	}
	records := make([]match.Record, len(put))
	for i, l := range put {
		records[i] = l.matchRecord(c.fields)
	}
	return c.linker.Put(records...)
}

func matchKeys(ids []record.RowLinkID) []match.Key {
	keys := make([]match.Key, len(ids))
	for i, id := range ids {
		keys[i] = matchKey(id)
	}
	return keys
}

func (w *work) rebuild(ctx context.Context) (c *cache, err error) {
	c = &cache{fields: w.keys, version: w.head.Version}
	state := match.State{Members: make([]match.Member, 0, w.head.Links)}
	for name := range w.adaptors {
		err := w.eachStored(ctx, name, func(l *link) error {
			if !l.erased {
				state.Members = append(state.Members, match.Member{Record: l.matchRecord(c.fields), Entity: match.EntityID(l.record)})
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	if state.Decisions, err = w.decisions(ctx); err != nil {
		return nil, err
	}
	open, err := w.tx.Entries(ctx, catalog.EntryQuery{Prefix: string(reviews) + w.domain + "/", KeysOnly: true})
	if err != nil {
		return nil, err
	}
	for _, entry := range open {
		state.Reviews = append(state.Reviews, parsePair(entry.Key))
	}
	options := match.Options{NewID: c.newID}
	if model, trained, err := models.Get(ctx, w.tx, w.domain); err != nil {
		return nil, err
	} else if trained {
		options.Model = &model
	}
	c.linker, err = match.Restore(ctx, c.fields, state, options)
	return c, err
}

// match links rows that are new, or whose key fields changed.
func (w *work) match(ctx context.Context, links []*link) (match.Change, error) {
	s := step{}
	for _, l := range links {
		if s.Put = append(s.Put, l.id); l.record == "" {
			w.adaptors[l.id.Adaptor()].now.Links++
			if err := w.arrive(ctx, l); err != nil {
				return match.Change{}, err
			}
		}
	}
	return w.takeStep(ctx, s, links, nil)
}

// unlink removes links. People's decisions about them stay, in case the rows return.
func (w *work) unlink(ctx context.Context, links []*link) error {
	var s step
	var left []record.EntityID
	for _, l := range links {
		if w.removeLink(l); !l.erased {
			s.Delete, left = append(s.Delete, l.id), append(left, l.record)
			w.adaptors[l.id.Adaptor()].now.Links--
			if err := w.depart(ctx, l); err != nil {
				return err
			}
		}
	}
	_, err := w.takeStep(ctx, s, nil, left)
	return err
}

func (w *work) takeStep(ctx context.Context, s step, put []*link, left []record.EntityID) (match.Change, error) {
	size := len(s.Put) + len(s.Delete)
	if size == 0 {
		return match.Change{}, nil
	}
	change, err := w.decide(ctx, left, func(*match.Linker) (match.Change, error) {
		change, err := w.cache.take(put, s.Delete)
		s.IDs = w.cache.made
		return change, err
	})
	if err != nil || size > maxJournalled {
		return change, err
	}
	s.Version, s.Outcome = w.head.Version, fingerprint(change)
	return change, journal.Put(w.tx, stepName(w.domain, s.Version), s)
}

// relink fits the weights, if there are rows enough, and matches every row again.
func (w *work) relink(ctx context.Context) error {
	_, err := w.decide(ctx, nil, func(l *match.Linker) (match.Change, error) {
		if w.stepped = true; l.Len() >= fewestToTrain {
			model, err := l.Train(ctx)
			if err == nil {
				w.head.TrainedOn, err = l.Len(), models.Put(w.tx, w.domain, model)
			}
			if err != nil {
				return match.Change{}, err
			}
		}
		return l.Relink(ctx)
	})
	return err
}

// decide changes the linker and stores the change. Left names the records that lose a link.
func (w *work) decide(ctx context.Context, left []record.EntityID, call func(*match.Linker) (match.Change, error)) (match.Change, error) {
	if err := w.loadLinker(ctx); err != nil {
		return match.Change{}, err
	}
	change, err := call(w.cache.linker)
	if errors.Is(err, match.ErrConflict) {
		return change, catalog.Errorf(catalog.ErrConflict, "%w", err)
	} else if err != nil {
		return change, err
	}
	for _, id := range w.cache.made {
		w.entities[record.EntityID(id)] = nil // which saves looking for it
	}
	size := w.cache.linker.Size()
	w.head.Version++
	w.head.Records, w.head.Links, w.head.Reviews = size.Entities, size.Records, size.Reviews
	w.stepped, w.cache.version, w.cache.made = true, w.head.Version, nil
	if err := w.storePairs(change); err != nil {
		return change, err
	}
	return change, w.storeEntities(ctx, change, left)
}

func (w *work) storePairs(change match.Change) (err error) {
	for _, p := range change.Settled {
		reviews.Remove(w.tx, w.domain+"/"+pairName(p))
	}
	for _, r := range change.Reviews {
		err = errors.Join(err, reviews.Put(w.tx, w.domain+"/"+pairName(r.Pair), reason(r.Why, match.Key{})))
	}
	for _, d := range change.Decisions {
		if name := w.domain + "/" + pairName(d.Pair); d.Verdict == match.Withdrawn {
			verdicts.Remove(w.tx, name)
		} else {
			err = errors.Join(err, verdicts.Put(w.tx, name, d.Verdict))
		}
	}
	return err
}

func (w *work) storeEntities(ctx context.Context, change match.Change, touched []record.EntityID) error {
	moved, told := make([]record.RowLinkID, len(change.Assigned)), make(map[match.Key]*match.Assignment, len(change.Assigned))
	for i, a := range change.Assigned {
		moved[i], told[a.Key], touched = record.RowLinkID(a.Key.ID), &change.Assigned[i], append(touched, record.EntityID(a.Entity))
		if a.Previous != "" {
			touched = append(touched, record.EntityID(a.Previous))
		}
	}
	touched = unique(touched)
	if err := errors.Join(w.loadLinks(ctx, moved...), w.loadEntities(ctx, touched...)); err != nil {
		return err
	}
	for i, id := range moved {
		if l, entity := w.links[id], record.EntityID(change.Assigned[i].Entity); l.record != entity {
			l.record = entity
			w.putLink(l)
		}
	}
	former := map[record.EntityID][]record.EntityID{}
	for _, m := range change.Merges {
		from, into := record.EntityID(m.From), record.EntityID(m.Into)
		former[into] = slices.Concat(former[into], w.entities[from].former, []record.EntityID{from})
		w.putEntity(from, nil)
	}
	for _, id := range touched {
		e := w.entities[id]
		if now, _ := w.cache.linker.Resolve(match.EntityID(id)); now != match.EntityID(id) {
			w.retire(id, e)
			continue
		}
		if e == nil {
			e = &entity{}
		}
		for _, old := range former[id] {
			if err := redirects.Put(w.tx, string(old), id); err != nil {
				return err
			}
		}
		w.putEntity(id, &entity{members: w.members(id, told), former: append(e.former, former[id]...), unknown: e.unknown})
	}
	return nil
}

// retire removes an entity that has no links left, unless a merge has.
func (w *work) retire(id record.EntityID, e *entity) {
	if e == nil {
		return
	}
	for _, old := range e.former {
		redirects.Remove(w.tx, string(old))
	}
	w.putEntity(id, nil)
}

// members asks the linker how the links of an entity are tied, where it has not just told.
func (w *work) members(id record.EntityID, told map[match.Key]*match.Assignment) []member {
	linker := w.cache.linker
	keys := linker.Members(match.EntityID(id))
	if len(keys) == 1 {
		return []member{{id: record.RowLinkID(keys[0].ID), group: 1}}
	}
	members, groups, last := make([]member, len(keys)), map[match.Key]int{}, 0
	for i, key := range keys {
		if groups[key] == 0 {
			last++
			for _, tied := range linker.Certain(key) {
				groups[tied] = last
			}
		}
		a := told[key]
		if a == nil {
			asked, _ := linker.Assignment(key)
			a = &asked
		}
		members[i] = member{id: record.RowLinkID(key.ID), group: groups[key], why: reason(a.Why, a.With)}
	}
	return members
}
