package scope

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// A survey keeps so many names for suggestions. Columns have a share of their own, since they
// would crowd out the tables.
const (
	maxSurveyed        = 200_000
	maxSurveyedColumns = 20_000
)

// A survey remembers which patterns of one clause have matched, and the places that it was asked about.
type survey struct {
	of                 clause
	included, excluded []atomic.Bool
	waiting            atomic.Int64 // patterns that have not matched
	places, columns    atomic.Int64

	mu   sync.Mutex
	root names
}

// names is a tree of places.
type names map[string]names

// Surveyed returns a filter that decides as f does, and remembers the places that it is asked to
// locate, for [Filter.Unmatched].
func (f Filter) Surveyed() Filter {
	clauses := slices.Clone(f.clauses)
	for i, c := range clauses {
		if c.survey == nil {
			s := &survey{
				of: c, root: names{},
				included: make([]atomic.Bool, len(c.include)), excluded: make([]atomic.Bool, len(c.exclude)),
			}
			s.waiting.Store(int64(len(c.include) + len(c.exclude)))
			clauses[i].survey = s
		}
	}
	return Filter{clauses: clauses}
}

func (s *survey) see(by *clause, place Place, position Position) {
	if s.waiting.Load() == 0 {
		return
	}
	s.tick(s.of.include, s.included, place, by.IgnoreCase)
	if position > OnTheWay {
		s.tick(s.of.exclude, s.excluded, place, by.IgnoreCase)
	}
	kept, most := &s.places, int64(maxSurveyed)
	if by.inside {
		kept, most = &s.columns, maxSurveyedColumns
	}
	if kept.Load() >= most {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	at := s.root
	for _, name := range place {
		if at[name] == nil {
			at[strings.Clone(name)] = names{}
			kept.Add(1)
		}
		at = at[name]
	}
}

func (s *survey) tick(patterns []pattern, matched []atomic.Bool, place Place, ignoreCase bool) {
	for i, p := range patterns {
		if !matched[i].Load() && p.done(p.advance(place, ignoreCase)) && !matched[i].Swap(true) {
			s.waiting.Add(-1)
		}
	}
}

// Seeks reports whether f is surveyed and has an include pattern that has matched nothing yet,
// but could beneath place. A connector that asked its source only for [Filter.Names] may then
// pass the other names to [Filter.Locate], so that the nearest can be suggested.
func (f Filter) Seeks(place Place) bool {
	for _, c := range f.clauses {
		for i := 0; c.survey != nil && i < len(c.include); i++ {
			if !c.survey.included[i].Load() && c.include[i].advance(place, c.IgnoreCase) != 0 {
				return true
			}
		}
	}
	return false
}

// An Unmatched is a pattern that matched nothing, and so is likely to be a mistake.
type Unmatched struct {
	Pattern string
	Exclude bool
	// Nearest is a like pattern that may be what was meant, if there is one.
	Nearest string
	// Reached is as far as an include pattern led, and Holds the names that were seen there.
	Reached Place
	Holds   []string
}

// maxNamesShown is how many of the names in a place a warning gives.
const maxNamesShown = 5

// String words it as a warning.
func (u Unmatched) String() string {
	text := fmt.Sprintf("the include pattern '%s' matches nothing", u.Pattern)
	if u.Exclude {
		text = fmt.Sprintf("the exclude pattern '%s' matches nothing", u.Pattern)
	}
	var names []string
	for _, name := range u.Holds[:min(len(u.Holds), maxNamesShown)] {
		names = append(names, Place{name}.String())
	}
	holds := strings.Join(names, ", ")
	if more := len(u.Holds) - len(names); more > 0 {
		holds += fmt.Sprintf(" and %d more", more)
	}
	switch {
	case len(names) > 0 && len(u.Reached) == 0:
		text += " (patterns start below the system, at " + holds + ")"
	case len(names) > 0 && u.Nearest == "":
		text += fmt.Sprintf(" (%s holds %s)", u.Reached, holds)
	}
	if u.Nearest != "" {
		text += fmt.Sprintf(": did you mean '%s'?", u.Nearest)
	}
	return text
}

// Unmatched returns the include patterns of a surveyed filter that matched nothing. It returns
// such an exclude pattern only if a like one does match, since many are there for what may come.
// System is the name that people put in front of a pattern by mistake. A pattern that could
// match in one of the unread places is left out.
func (f Filter) Unmatched(system string, unread []Gap) (list []Unmatched) {
	for _, c := range f.clauses {
		if c.survey != nil {
			list = append(list, c.survey.unmatched(system, unread, c.IgnoreCase)...)
		}
	}
	return list
}

func (s *survey) unmatched(system string, unread []Gap, ignoreCase bool) (list []Unmatched) {
	s.mu.Lock()
	defer s.mu.Unlock()
	hidden := func(p pattern) bool {
		return slices.ContainsFunc(unread, func(gap Gap) bool { return p.advance(gap.Place, ignoreCase) != 0 })
	}
	for i, p := range s.of.include {
		if !s.included[i].Load() && !hidden(p) {
			u := Unmatched{Pattern: s.of.Include[i], Nearest: p.nearest(s.root, system, ignoreCase, false)}
			u.Reached, u.Holds = p.reach(s.root, ignoreCase)
			list = append(list, u)
		}
	}
	for i, p := range s.of.exclude {
		if s.excluded[i].Load() || hidden(p) {
			continue
		}
		if nearest := p.nearest(s.root, system, ignoreCase, true); nearest != "" {
			list = append(list, Unmatched{Pattern: s.of.Exclude[i], Exclude: true, Nearest: nearest})
		}
	}
	return list
}
