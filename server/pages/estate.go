package pages

import (
	"errors"
	"slices"
	"strings"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/internal/stream"
)

const (
	branchSize = 200
	hitsSize   = 50
	// maxHits is how far a search can be paged.
	maxHits = 10_000
)

func (s *site) addEstate() {
	s.pages[""] = page{section: "estate", show: s.showEstate}
	s.pages["branch"] = page{show: s.showBranch}
	s.pages["search"] = page{section: "search", show: s.showSearch}
}

// children returns a page of what an asset holds.
func (s *site) children(v *visit, key catalog.Key, status catalog.Status) (sheet[catalog.Asset], error) {
	return s.listing(v, key, catalog.ListOptions{Status: status}, branchSize)
}

func (s *site) listing(v *visit, key catalog.Key, options catalog.ListOptions, size int) (_ sheet[catalog.Asset], err error) {
	if options.After, err = keyOf(v.Query("after")); err != nil {
		return sheet[catalog.Asset]{}, err
	}
	options.Limit = size + 1
	return sheetAfter(v, size, s.catalog.List(v.ctx, key, options), "after", func(a catalog.Asset) any { return a.Key })
}

func (s *site) showEstate(v *visit) (any, error) {
	var data struct {
		Systems sheet[catalog.Asset]
		Sources []sourceRow
		Waiting int
	}
	var err error
	if data.Systems, err = s.children(v, nil, ""); err != nil {
		return nil, err
	}
	// What is only mentioned comes after what is catalogued.
	slices.SortStableFunc(data.Systems.Items, func(a, b catalog.Asset) int { return min(len(b.Sources), 1) - min(len(a.Sources), 1) })
	if data.Sources, err = s.sourceRows(v); err != nil {
		return nil, err
	}
	inbox, err := s.inbox(v)
	data.Waiting = len(inbox.Items) + len(inbox.Requests) + inbox.AllReviews
	return data, err
}

// showBranch gives the part of the tree that the script asks for.
func (s *site) showBranch(v *visit) (any, error) {
	key, err := keyOf(v.Query("key"))
	if err != nil {
		return nil, err
	}
	return s.children(v, key, "")
}

type searchData struct {
	Hits  sheet[catalog.Asset]
	Kinds []catalog.KindType
	Asked bool
}

// showSearch ranks by words, and with filters alone lists in the order of the tree.
func (s *site) showSearch(v *visit) (any, error) {
	if v.leaveForLosses() {
		return nil, nil
	}
	model, err := s.catalog.Model(v.ctx)
	if err != nil {
		return nil, err
	}
	data := searchData{Kinds: model.Kinds}
	data.Hits, data.Asked, err = s.find(v)
	if errors.Is(err, catalog.ErrInvalid) || errors.Is(err, catalog.ErrNotFound) {
		v.fail(err) // beside the filter that is wrong
		data.Asked, err = false, nil
	}
	return data, err
}

func (s *site) find(v *visit) (hits sheet[catalog.Asset], asked bool, err error) {
	text, kind, status := strings.TrimSpace(v.Query("q")), catalog.Kind(v.Query("kind")), catalog.Status(v.Query("status"))
	under, err := keyOf(v.Query("under"))
	switch {
	case err != nil, text == "" && kind == "" && status == "" && under == nil:
		return hits, false, err
	case text == "":
		hits, err = s.listing(v, under, catalog.ListOptions{Recursive: true, Kind: kind, Status: status}, hitsSize)
		return hits, true, err
	case status == catalog.Deleted:
		return hits, false, catalog.Errorf(catalog.ErrInvalid, "deleted assets are not found by words: leave the words out to list them")
	case v.number("offset") >= maxHits:
		return hits, false, catalog.Errorf(catalog.ErrInvalid, "a search shows its best %s hits: add a word or a filter", number(maxHits))
	}
	options := catalog.SearchOptions{Kind: kind, Status: status, Under: under, Limit: v.number("offset") + hitsSize + 1}
	found, err := stream.Collect(s.catalog.Search(v.ctx, text, options))
	hits = sheetOf(v, hitsSize, found)
	hits.Total = 0
	return hits, true, err
}
