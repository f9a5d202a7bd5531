package snapshot

import (
	"github.com/stocktake/stocktake/catalog/model"
	"github.com/stocktake/stocktake/scope"
)

// WithContainers returns a finished snapshot with an item for each place that holds items but was
// never added itself; if there is none, that is s. Such an item is the one that other has there,
// so that comparing the two finds no change in it, or else a bare database or schema.
func (s *Snapshot) WithContainers(other *Snapshot) *Snapshot {
	if s.root.firstNeverAdded(nil) == nil || s.Err() != nil {
		return s
	}
	whole := New(s.Origin, s.Filter())
	whole.warnings = s.Warnings()
	statements{listings: s.coverage.Listings(), gaps: s.coverage.Gaps()}.state(whole)
	var fill func(ours, theirs *Outline, at scope.Place)
	fill = func(ours, theirs *Outline, at scope.Place) {
		for child := range ours.All() {
			place, twin := at.Child(child.Name), theirs.Child(child.Name)
			if twin == nil {
				twin = &Outline{}
			}
			switch {
			case child.Kind != "":
				whole.Add(s.Item(child, place))
			case twin.Kind != "":
				whole.Add(other.Item(twin, place))
			case len(place) == 1:
				whole.Add(model.Item{Place: place, Kind: model.KindDatabase})
			default:
				whole.Add(model.Item{Place: place, Kind: model.KindSchema})
			}
			fill(child, twin, place)
		}
	}
	fill(&s.root, &other.root, nil)
	return whole
}
