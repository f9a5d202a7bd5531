package plan

import (
	"slices"
	"strconv"

	"github.com/stocktake/stocktake/catalog/model"
	"github.com/stocktake/stocktake/catalog/snapshot"
	"github.com/stocktake/stocktake/scope"
)

// A pair is an item of the snapshot with the stored record that it is, if any.
type pair struct {
	outline *snapshot.Outline
	parent  *pair
	stub    *stub
	id      model.ID
	// issuer is that of the native ids inside the item's top-level container.
	issuer string
	digest uint64
	// rekeyed is set if the item, or something above it, was renamed or moved.
	rekeyed bool
	// outdated is set if a newer reading knows better, so that the item changes nothing.
	outdated bool
	// unsure is set if it was paired by name with its structure unread. The stored id then stays,
	// for a better look to go by.
	unsure bool
	// remade is set if it was paired by name alone, with next to nothing left of its structure.
	remade bool
	// questioned is set if it takes the name of another record, or may be another.
	questioned bool
	// written is the mark of a new record, once a slice has written it.
	written uint64
}

func (p *pair) place() scope.Place {
	if p.parent == nil {
		return nil
	}
	return append(p.parent.place(), p.outline.Name)
}

func (p *pair) top() bool { return p.parent != nil && p.parent.parent == nil }

func (p *pair) moved() bool {
	st := p.stub
	return st != nil && p.parent != nil && (st.parent != p.parent.stub || st.name != p.outline.Name || st.displaced)
}

func (p *pair) take(st *stub) { p.stub, st.pair = st, p }

// A matcher pairs items with records, one level of the tree at a time: the children of
// a renamed schema can be matched by name only once the schema is matched by id.
type matcher struct {
	*Input
	stored       *Stored
	coverage     *scope.Coverage
	witness      string
	serverIssuer string
	// salts go into the digests of the items that the filter shapes beyond their content.
	narrowSalt, excludeSalt string

	byNative map[uint64][]*stub
	shapes   shapes
	pairs    []*pair // parents first
	// questions are the items that name and id alone did not settle.
	questions []*question
	gaps      []scope.Gap
}

func (m *matcher) match() {
	root := &pair{outline: m.Snapshot.Root()}
	if st := m.stored.link(); st != nil {
		root.take(st)
	}
	root.digest = m.digest(root)
	for _, st := range m.stored.order {
		for _, native := range st.natives {
			m.byNative[native] = append(m.byNative[native], st)
		}
	}
	for level := []*pair{root}; len(level) > 0; level = m.nextLevel(level) {
		m.pairs = append(m.pairs, level...)
	}
}

func (m *matcher) nextLevel(parents []*pair) []*pair {
	var level []*pair
	var open []*question
	for _, parent := range parents {
		if m.Closing && parent.parent != nil {
			return nil
		}
		outlines := m.outlinesIn(parent)
		wentSince := parent.outdated && (parent.stub == nil || parent.stub.gone)
		if len(outlines) == 0 || wentSince {
			continue
		}
		siblings := newSiblings(parent.stub, m.Snapshot.Origin.IgnoreCase, parent.outline)
		for _, outline := range outlines {
			p := &pair{outline: outline, parent: parent, issuer: parent.issuer}
			if p.top() {
				p.issuer = m.issuer(outline)
			}
			namesake := siblings.named(outline.Name)
			if !m.admit(p, namesake) {
				continue
			}
			level, p.digest = append(level, p), m.digest(p)
			switch {
			case m.certain(p, namesake):
				p.take(namesake)
			case len(m.stored.order) > 0:
				open = append(open, &question{
					pair: p, namesake: namesake,
					displaced: siblings.displaced[outline.Name], placeholder: siblings.placeholders[outline.Name],
				})
			}
		}
	}
	m.identify(open)
	for _, p := range level {
		p.rekeyed = !p.outdated && (p.parent.rekeyed || p.moved())
	}
	return level
}

func (m *matcher) outlinesIn(parent *pair) []*snapshot.Outline {
	if parent.parent != nil || m.Container == "" {
		return parent.outline.Children()
	}
	if container := parent.outline.Child(m.Container); container != nil {
		return []*snapshot.Outline{container}
	}
	return nil
}

// admit decides whether an item takes part.
func (m *matcher) admit(p *pair, namesake *stub) bool {
	catalogued := namesake != nil && namesake.claimed && !namesake.lost
	if !wanted(p.outline) && !catalogued {
		return false
	}
	if p.outline.Kind == "" {
		if namesake != nil {
			namesake.pair = p
		}
		m.gaps = append(m.gaps, scope.Gap{
			Place: p.place(), Reason: "the connector sent things inside it, but not the place itself",
		})
		return false
	}
	return true
}

// certain reports whether an item is the record of its name, with no need to look at the structure.
func (m *matcher) certain(p *pair, namesake *stub) bool {
	switch {
	case !namesake.free():
		return false
	case m.Closing:
		return true
	case namesake.hadGone || namesake.overtaken && namesake.gone:
		return false
	}
	// To an older reading, the name of a container that is still being filled may mean the one that had it before.
	if m.Unfinished[namesake.id] && (p.outline.NativeID == "" || len(namesake.natives) == 0) {
		return !namesake.overtaken
	}
	// The digest of a container says nothing of what it holds.
	return namesake.digest == p.digest && !namesake.container() || namesake.hasID(m.nativeKey(p))
}

// digest sums up everything that the edit of a record depends on.
func (m *matcher) digest(pair *pair) uint64 {
	if pair.parent == nil {
		attributes := m.systemItem().Attributes
		return hash(attributes[0].Value, attributes[1].Value) | 1
	}
	salt := ""
	switch kind := pair.outline.Kind; {
	case kind.Container() || m.coverage.Filter.IsZero():
	case !m.coverage.Filter.Judges(pair.place()):
		salt = m.narrowSalt // which of its fields are judged
	case kind == model.KindView:
		salt = m.excludeSalt // which of the tables in its query are linked
	}
	return hash(strconv.FormatUint(pair.outline.Digest, 36), m.witness, m.issuerOf(pair), salt) | 1
}

// wanted reports whether the filter includes the item or anything inside it.
func wanted(o *snapshot.Outline) bool {
	if !o.Passing {
		return true
	}
	for child := range o.All() {
		if wanted(child) {
			return true
		}
	}
	return false
}

// issuerOf returns what gave out the native id of the item.
func (m *matcher) issuerOf(p *pair) string {
	switch {
	case p.outline.NativeID == "":
		return ""
	case p.top() || p.outline.Roams:
		return m.serverIssuer
	}
	return p.issuer
}

// nativeKey stands for the item's native id, and is zero if it has none.
func (m *matcher) nativeKey(p *pair) uint64 {
	if p.outline.NativeID == "" {
		return 0
	}
	return nativeKey(p.outline.Kind, m.issuerOf(p), p.outline.NativeID)
}

// holderOfID returns the record that last had the item's native id. A record that lost its name to
// another keeps that one's id on its old claim, so ids can repeat.
func (m *matcher) holderOfID(p *pair) (holder *stub) {
	tied := false
	for _, st := range m.byNative[m.nativeKey(p)] {
		switch {
		case st == holder || st.top() != p.top() && !p.outline.Roams:
		case holder == nil || holder.gone && !st.gone:
			holder, tied = st, false
		case holder.gone != st.gone:
		case st.run > holder.run:
			holder, tied = st, false
		case st.run == holder.run:
			tied = true
		}
	}
	if tied {
		return nil
	}
	return holder
}

// covers reports whether the run can tell that a record has left its place.
func (m *matcher) covers(st *stub, roams bool) bool {
	filter := m.coverage.Filter
	switch above := st.parent; {
	case st.gone || above == nil:
		return true
	case st.top():
		// What has its name now is read in another pass, and names come first.
		inOtherPass := m.Listing != nil && st.name != m.Container && m.Listing.Root().Child(st.name) != nil
		return !inOtherPass && filter.Locate(scope.Place{st.name}) != scope.Outside
	case roams || above.pair == nil:
		return filter.Locate(st.key().Place()) != scope.Outside && (roams || m.covers(above, false))
	}
	within := st.parent.pair
	place := within.place().Child(st.name)
	if _, failed := m.coverage.Gap(place); failed || filter.Locate(place) == scope.Outside {
		return false
	}
	if within.outline.Child(st.name) != nil && !filter.Judges(place) {
		return false // too little was read of what has its name now
	}
	return m.coverage.Listed(within.place(), string(st.kind.Value())) != scope.Unlisted
}

// siblings indexes the stored children of one record by name.
type siblings struct {
	exact, folded, placeholders map[string]*stub
	displaced                   map[string][]*stub // the latest first
}

func newSiblings(parent *stub, ignoreCase bool, sent *snapshot.Outline) siblings {
	if parent == nil {
		return siblings{}
	}
	s := siblings{
		exact: make(map[string]*stub, len(parent.children)), folded: map[string]*stub{},
		placeholders: map[string]*stub{}, displaced: map[string][]*stub{},
	}
	for _, child := range parent.children {
		switch {
		case !child.free(): // it has moved to a shallower place
		case child.placeholder:
			s.placeholders[child.name] = child
		case child.displaced:
			s.displaced[child.name] = slices.Insert(s.displaced[child.name], 0, child)
		case s.exact[child.name] == nil || !child.deleted:
			s.exact[child.name] = child
			if ignoreCase && sent.Child(child.name) == nil {
				s.folded[model.Fold(child.name)] = child
			}
		}
	}
	return s
}

func (s siblings) named(name string) *stub {
	if st := s.exact[name]; st != nil || len(s.folded) == 0 {
		return st
	}
	st := s.folded[model.Fold(name)]
	delete(s.folded, model.Fold(name))
	return st
}
