package pages

import (
	"context"
	"fmt"
	"sync"

	"github.com/stocktake/stocktake/catalog"
)

// maxKept is how many results are kept.
const maxKept = 64

// A keeper has the results of reading many assets, each for as long as the catalogue is unchanged.
type keeper struct {
	mu      sync.Mutex
	results map[string]kept
}

type kept struct {
	version catalog.Version
	value   any
}

func (k *keeper) get(name string, version catalog.Version) any {
	k.mu.Lock()
	defer k.mu.Unlock()
	if result := k.results[name]; result.version == version {
		return result.value
	}
	return nil
}

func (k *keeper) put(name string, result kept) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.results == nil {
		k.results = map[string]kept{}
	}
	for other := range k.results {
		if len(k.results) >= maxKept {
			delete(k.results, other)
		}
	}
	k.results[name] = result
}

// later is for work that a page must not wait for. It returns nil unless the result is kept, or the
// address says to wait, as that of the template "later" does. The result is shared: do not change it.
func later[T any](v *visit, name string, work func(context.Context) (T, error)) (*T, error) {
	wait := v.query.Has("wait")
	v.query.Del("wait") // from the page's own links
	return keep(v, name, wait, work)
}

func keep[T any](v *visit, name string, wait bool, work func(context.Context) (T, error)) (*T, error) {
	s := v.site
	// Only those who see the same assets share a result.
	name = fmt.Sprintf("%q %s", v.rights[catalog.ViewAssets], name)
	version, err := s.catalog.Version(v.ctx)
	if err != nil {
		return nil, err
	}
	if result, found := s.kept.get(name, version).(*T); found || !wait {
		return result, nil
	}
	done, err := s.counts.Take(v.ctx)
	if err != nil {
		return nil, err
	}
	defer done()
	if result, found := s.kept.get(name, version).(*T); found {
		return result, nil
	}
	// It goes on if the reader leaves, so that it is there when they come back.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(v.ctx), s.options.Timeout)
	defer cancel()
	result, err := work(ctx)
	if err != nil {
		return nil, err
	}
	s.kept.put(name, kept{version, &result})
	return &result, nil
}
