package federation

import (
	"context"
	"strconv"

	"github.com/zeebo/xxh3"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/harvest/federation/record"
	"github.com/stocktake/stocktake/internal/engine"
	"github.com/stocktake/stocktake/reconcile/match"
)

const (
	// journal is a ring, for each domain, of the last steps of its linker.
	journal = engine.Shelf[step]("federation/journal/")

	journalLength = 512
	// A step of more rows than smallStep shortens the ring to largeStepsKept, which bounds its bytes.
	smallStep, largeStepsKept = 50, 32
	// sliceRows is how many rows long work commits at a time, and the largest step that is journalled.
	// Keys are hashes, so each commit writes all over the store: smaller slices cost far more in all.
	sliceRows = 5000
)

// A step is a change of a linker, which another process can repeat on its own. It has one of the
// fields before IDs.
type step struct {
	Put     []record.RowLinkID `json:"put,omitempty"`
	Delete  []record.RowLinkID `json:"delete,omitempty"`
	Erase   []record.RowLinkID `json:"erase,omitempty"`
	Rematch []record.RowLinkID `json:"rematch,omitempty"`
	Split   record.RowLinkID   `json:"split,omitempty"`
	Merge   *match.Pair        `json:"merge,omitempty"`
	Decide  *match.Decision    `json:"decide,omitempty"`
	Model   *match.Model       `json:"model,omitempty"`

	// IDs are those that it gave out, and Version is the head's after it.
	IDs     []match.EntityID `json:"ids,omitempty"`
	Version uint64           `json:"version"`
	// Outcome is a fingerprint of the change. A repeat that gives another is not trusted.
	Outcome uint64 `json:"outcome"`
}

// size is about how many rows a step matches.
func (s step) size() int {
	single := s.Split != "" || s.Merge != nil || s.Decide != nil || s.Model != nil
	return len(s.Put) + len(s.Delete) + len(s.Erase) + len(s.Rematch) + count(single)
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

// catchUp repeats the steps that other processes took, until it has matched about so many rows. It
// reports false if the cache can never be brought up to date, and is then of no more use.
func (b *books) catchUp(ctx context.Context, c *cache, rows int) (bool, error) {
	if c == nil || c.version > b.head.Version || b.head.Version-c.version > journalLength {
		return false, nil
	}
	for c.version < b.head.Version && rows > 0 {
		s, _, err := journal.Get(ctx, b.view, stepName(b.domain, c.version+1))
		if err != nil || s.Version != c.version+1 {
			return false, err
		}
		// Books of its own, since this transaction may have changed the links in hand.
		stored := books{view: b.view, cipher: b.cipher, links: map[record.RowLinkID]*link{}}
		if err := stored.loadLinks(ctx, s.Put...); err != nil {
			return false, err
		}
		put := make([]*link, len(s.Put))
		for i, id := range s.Put {
			if put[i] = stored.live(id); put[i] == nil {
				return false, nil
			}
		}
		c.replaying = s.IDs
		change, err := c.take(s, put)
		if err != nil || fingerprint(change) != s.Outcome {
			return false, nil //nolint:nilerr // the step worked where it was taken, so this linker differs
		}
		c.version, c.replaying, c.made = s.Version, nil, nil
		rows -= s.size()
	}
	return true, nil
}

// take applies a step, given the links that it puts.
func (c *cache) take(s step, put []*link) (match.Change, error) {
	switch {
	case s.Model != nil:
		return match.Change{}, c.linker.SetModel(*s.Model)
	case s.Decide != nil:
		return c.linker.Decide(*s.Decide)
	case s.Merge != nil:
		return c.linker.Merge(s.Merge.A, s.Merge.B)
	case s.Split != "":
		if entity, _ := c.linker.Entity(matchKey(s.Split)); len(c.linker.Members(entity)) == 1 {
			return match.Change{}, catalog.Errorf(catalog.ErrConflict, "that row is the only one in its record")
		}
		return c.linker.Split(matchKey(s.Split))
	case len(s.Erase) > 0:
		return c.linker.Erase(matchKeys(s.Erase)...), nil
	case len(s.Rematch) > 0:
		return c.linker.Rematch(matchKeys(s.Rematch)...), nil
	case len(s.Delete) > 0:
		return c.linker.Delete(matchKeys(s.Delete)...), nil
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
