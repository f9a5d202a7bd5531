package scope

import (
	"encoding/json"
	"math/bits"
	"slices"
)

// A Position says where a place stands in relation to a [Filter].
type Position uint8

// The positions, from the most wanted to the least.
const (
	Inside   Position = iota // read and judged
	OnTheWay                 // read, because something beneath it may be inside, but not judged
	Excluded                 // not read, and treated as gone
	Outside                  // neither read nor judged
)

// A Filter decides which places a run reads. The zero value takes everything.
// What a filter decides never changes, and it is safe for concurrent use.
type Filter struct {
	clauses []clause // a place must satisfy them all
}

type clause struct {
	Include    []string `json:"include,omitempty"`
	Exclude    []string `json:"exclude,omitempty"`
	IgnoreCase bool     `json:"ignore_case,omitempty"`

	include, exclude []pattern
	survey           *survey
	inside           bool // it is for what lies in one item
}

func (c *clause) compile() (err error) {
	if c.include, err = parsePatterns(c.Include); err != nil {
		return err
	}
	c.exclude, err = parsePatterns(c.Exclude)
	return err
}

// NewFilter compiles patterns. With no include pattern everything is included.
// It fails with a [*PatternError].
func NewFilter(include, exclude []string) (Filter, error) {
	if len(include)+len(exclude) == 0 {
		return Filter{}, nil
	}
	c := clause{Include: slices.Clone(include), Exclude: slices.Clone(exclude)}
	if err := c.compile(); err != nil {
		return Filter{}, err
	}
	return Filter{clauses: []clause{c}}, nil
}

// Only returns the filter that includes one place and what lies beneath it.
func Only(place Place) Filter {
	if len(place) == 0 {
		return Filter{}
	}
	steps := make(pattern, len(place))
	for i, name := range place {
		steps[i] = literalStep(name)
	}
	return Filter{clauses: []clause{{Include: []string{place.String()}, include: []pattern{steps}}}}
}

// And returns the filter that wants only what both f and other want.
func (f Filter) And(other Filter) Filter {
	return Filter{clauses: slices.Concat(f.clauses, other.clauses)}
}

// IgnoringCase returns f for a technology whose names ignore letter case.
func (f Filter) IgnoringCase() Filter {
	clauses := slices.Clone(f.clauses)
	for i := range clauses {
		clauses[i].IgnoreCase = true
	}
	return Filter{clauses: clauses}
}

// IsZero reports whether f has no patterns at all.
func (f Filter) IsZero() bool { return len(f.clauses) == 0 }

// Narrowed reports whether include patterns leave anything outside.
func (f Filter) Narrowed() bool {
	return slices.ContainsFunc(f.clauses, func(c clause) bool {
		return c.included(nil) != Inside && !slices.Contains(c.Include, "*")
	})
}

// Inclusions returns the include patterns.
func (f Filter) Inclusions() []string {
	var texts []string
	for _, c := range f.clauses {
		texts = append(texts, c.Include...)
	}
	return texts
}

// Exclusions returns the exclude patterns.
func (f Filter) Exclusions() []string {
	var texts []string
	for _, c := range f.clauses {
		texts = append(texts, c.Exclude...)
	}
	return texts
}

// Locate returns the position of place. Narrowing wins over exclusion: what is
// excluded but not included is [Outside], so it is not judged.
func (f Filter) Locate(place Place) Position {
	position := Inside
	for i := range f.clauses {
		position = max(position, f.clauses[i].included(place))
	}
	if position != Outside && f.Excludes(place) {
		position = Excluded
	}
	for i := range f.clauses {
		if c := &f.clauses[i]; c.survey != nil {
			c.survey.see(c, place, position)
		}
	}
	return position
}

// Excludes reports whether an exclude pattern takes in place, included or not.
func (f Filter) Excludes(place Place) bool {
	for i := range f.clauses {
		for _, p := range f.clauses[i].exclude {
			if p.done(p.advance(place, f.clauses[i].IgnoreCase)) {
				return true
			}
		}
	}
	return false
}

// Under returns a filter that agrees with f on place and all beneath it, and is
// quicker there: it lacks the exclude patterns that cannot reach so far.
func (f Filter) Under(place Place) Filter {
	clauses := make([]clause, len(f.clauses))
	for i, c := range f.clauses {
		clauses[i] = clause{Include: c.Include, IgnoreCase: c.IgnoreCase, include: c.include, survey: c.survey, inside: true}
		for j, p := range c.exclude {
			if p.advance(place, c.IgnoreCase) != 0 {
				clauses[i].Exclude, clauses[i].exclude = append(clauses[i].Exclude, c.Exclude[j]), append(clauses[i].exclude, p)
			}
		}
	}
	return Filter{clauses}
}

// Judges reports whether the absence of place could mean anything: whether the
// include patterns take it in whole.
func (f Filter) Judges(place Place) bool {
	return !slices.ContainsFunc(f.clauses, func(c clause) bool { return c.included(place) != Inside })
}

// Wants reports whether a connector should read place.
func (f Filter) Wants(place Place) bool { return f.Locate(place) <= OnTheWay }

func (c *clause) included(place Place) Position {
	if len(c.include) == 0 {
		return Inside
	}
	position := Outside
	for _, p := range c.include {
		states := p.advance(place, c.IgnoreCase)
		if p.done(states) {
			return Inside
		}
		if states != 0 {
			position = OnTheWay
		}
	}
	return position
}

// Names returns the only names that f can want among the children of place, so
// that a connector can ask its source for those alone. It reports false if the
// patterns do not spell them out. After [Filter.IgnoringCase], the names must
// be compared without regard to case.
func (f Filter) Names(place Place) ([]string, bool) {
	// The last clause is the narrowest where one place is being refreshed.
	for _, c := range slices.Backward(f.clauses) {
		if names, ok := c.names(place); ok {
			return names, true
		}
	}
	return nil, false
}

func (c *clause) names(place Place) ([]string, bool) {
	var names []string
	for _, p := range c.include {
		for states := p.advance(place, c.IgnoreCase); states != 0; states &= states - 1 {
			i := bits.TrailingZeros64(states)
			if i == len(p) || p[i].anyDepth || p[i].glob != nil {
				return nil, false
			}
			names = append(names, p[i].literal)
		}
	}
	slices.Sort(names)
	return slices.Compact(names), len(c.include) > 0
}

// String returns a text that is equal for equal filters.
func (f Filter) String() string {
	text, _ := f.MarshalJSON() // strings and booleans always encode
	return string(text)
}

// MarshalJSON writes a list of {include, exclude} objects, all of which apply.
func (f Filter) MarshalJSON() ([]byte, error) { return json.Marshal(append([]clause{}, f.clauses...)) }

// UnmarshalJSON reads what MarshalJSON writes.
func (f *Filter) UnmarshalJSON(data []byte) error {
	var clauses []clause
	if err := json.Unmarshal(data, &clauses); err != nil {
		return err
	}
	for i := range clauses {
		if err := clauses[i].compile(); err != nil {
			return err
		}
	}
	f.clauses = clauses
	return nil
}
