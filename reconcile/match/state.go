package match

import (
	"context"
	"fmt"
	"iter"
	"slices"
)

// A State is what a caller stores, by applying each [Change], to rebuild a linker.
// The order of each list is free.
type State struct {
	Members []Member
	// More, if set, yields further members. Each is indexed as it comes, so they need not all be
	// in memory together. Unlike that of the lists, their order may break ties between scores.
	More      iter.Seq2[Member, error] `json:"-"`
	Decisions []Decision
	// Redirects serve only [Linker.Resolve] and [Linker.Members].
	Redirects []Merge
	// Reviews are the open pairs. Any left out are reported again when next touched.
	Reviews []Pair
}

// A Member is a record and the entity it is in.
type Member struct {
	Record
	Entity EntityID `json:"entity"`
}

// Restore rebuilds a linker with exactly the given clusters and ids. It indexes the
// records and scores nothing. After a change of fields or options, call [Linker.Relink].
func Restore(ctx context.Context, fields []Field, state State, options Options) (*Linker, error) {
	l, err := New(fields, options)
	if err != nil {
		return nil, err
	}
	slots, err := l.load(ctx, len(state.Members), func(i int) Record { return state.Members[i].Record })
	if err != nil {
		return nil, err
	}
	for i, m := range state.Members {
		if err := l.restoreEntity(slots[i], m); err != nil {
			return nil, err
		}
	}
	if state.More != nil {
		if err := l.restoreEach(ctx, state.More); err != nil {
			return nil, err
		}
	}
	l.finishLoading()
	for _, e := range l.entities {
		slices.Sort(e.members)
	}
	for _, d := range state.Decisions {
		if err := d.check(); err != nil {
			return nil, err
		}
		l.setVerdict(d.A, d.B, d.Verdict)
	}
	for _, m := range state.Redirects {
		l.redirects[m.From] = m.Into
	}
	for _, p := range state.Reviews {
		a, b, err := l.slotsOf(p.A, p.B)
		if err != nil {
			return nil, fmt.Errorf("restoring a review: %w", err)
		}
		if a != b && !slices.Contains(l.reviews[a], b) {
			l.openReview(a, b)
		}
	}
	return l, nil
}

func (l *Linker) restoreEach(ctx context.Context, members iter.Seq2[Member, error]) error {
	for m, err := range members {
		if err != nil {
			return err
		}
		if err := l.check(m.Record); err != nil {
			return err
		}
		s, err := l.loadOne(ctx, m.Record)
		if err != nil {
			return err
		}
		if err := l.restoreEntity(s, m); err != nil {
			return err
		}
	}
	return nil
}

func (l *Linker) restoreEntity(s slot, m Member) error {
	if m.Entity == "" {
		return fmt.Errorf("%w: %s is in no entity", ErrInvalidRecord, m.Key)
	}
	e := l.entities[m.Entity]
	if e == nil {
		e = &entity{id: m.Entity}
		l.entities[m.Entity] = e
	}
	e.members, l.records[s].entity = append(e.members, s), e
	return nil
}
