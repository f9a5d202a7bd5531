package overlay_test

import (
	"context"
	"fmt"
	"sync"
	"testing"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/memstore"
	"github.com/stocktake/stocktake/catalog/storetest"
	"github.com/stocktake/stocktake/internal/overlay"
	"github.com/stocktake/stocktake/internal/packed"
)

// A layered store answers by an overlay that has its latest batches, over a store with the rest.
type layered struct {
	turn   *memstore.Store // only to take turns by
	mu     sync.Mutex
	base   *memstore.Store
	recent []*packed.Batch
	keep   int
}

func (s *layered) open(ctx context.Context, fn func(*overlay.Overlay) error) error {
	s.mu.Lock()
	release := sync.OnceFunc(s.mu.Unlock)
	defer release()
	return s.base.View(ctx, func(r catalog.Reader) error {
		o := overlay.New(r)
		for _, b := range s.recent {
			if err := b.Write(ctx, o); err != nil {
				return err
			}
		}
		release()
		return fn(o)
	})
}

func (s *layered) View(ctx context.Context, fn func(catalog.Reader) error) error {
	return s.open(ctx, func(o *overlay.Overlay) error { return fn(o) })
}

type recorder struct {
	*overlay.Overlay
	batches []*packed.Batch
}

func (r *recorder) Write(ctx context.Context, b *catalog.Batch) error {
	own, err := packed.Pack(b, nil).Detached()
	if err != nil {
		return err
	}
	r.batches = append(r.batches, own)
	return r.Overlay.Write(ctx, b)
}

func (s *layered) Update(ctx context.Context, fn func(catalog.Writer) error) error {
	return s.turn.Update(ctx, func(catalog.Writer) error {
		var w recorder
		err := s.open(ctx, func(o *overlay.Overlay) error {
			w.Overlay = o
			return fn(&w)
		})
		if err != nil || ctx.Err() != nil {
			return err
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		for s.recent = append(s.recent, w.batches...); err == nil && len(s.recent) > s.keep; s.recent = s.recent[1:] {
			err = s.base.Update(ctx, func(w catalog.Writer) error { return s.recent[0].Write(ctx, w) })
		}
		return err
	})
}

func TestAnswersAsAStoreDoes(t *testing.T) {
	for _, keep := range []int{1, 4} {
		t.Run(fmt.Sprint(keep, " batches over the rest"), func(t *testing.T) {
			storetest.Run(t, func(testing.TB) catalog.Store {
				return &layered{turn: memstore.New(), base: memstore.New(), keep: keep}
			})
		})
	}
}

func Example() {
	ctx := context.Background()
	_ = memstore.New().View(ctx, func(stored catalog.Reader) error {
		over := overlay.New(stored)
		_ = over.Write(ctx, &catalog.Batch{Entries: []catalog.Entry{{Key: "k", Value: []byte("v")}}})
		with, _ := over.Entries(ctx, catalog.EntryQuery{})
		without, _ := stored.Entries(ctx, catalog.EntryQuery{})
		fmt.Println(len(with), len(without))
		return nil
	})
	// Output: 1 0
}
