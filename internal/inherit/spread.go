package inherit

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/stocktake/stocktake/catalog/model"
	"github.com/stocktake/stocktake/catalog/store"
	"github.com/stocktake/stocktake/internal/engine"
)

// A source is a field that another takes its values from. One that only filters or joins is none.
type source struct {
	id   model.ID
	copy bool
}

// eachEdge calls visit with the direct edges between fields that start, or end, in some records.
func (r *Resolver) eachEdge(ctx context.Context, from, to []model.ID, visit func(from source, to model.ID)) error {
	routes, err := r.view.Routes(ctx, from, to, nil)
	for i := range routes {
		if !r.carries[routes[i].Relation] {
			continue
		}
		for _, pair := range routes[i].Pairs {
			if pair.From != pair.From.Record() && pair.To != pair.To.Record() && pair.From != pair.To {
				visit(source{pair.From, pair.Copy}, pair.To)
			}
		}
		// A person can link one column to another.
		if route := &routes[i]; route.From != route.From.Record() && route.To != route.To.Record() {
			visit(source{id: route.From}, route.To)
		}
	}
	return err
}

func (r *Resolver) loadSources(ctx context.Context, fields []engine.Found) error {
	ids := recordsOf(fields, func(id model.ID) bool { return !r.routed[id] })
	if len(ids) == 0 {
		return nil
	}
	for _, id := range ids {
		r.routed[id] = true
	}
	return r.eachEdge(ctx, nil, ids, func(from source, to model.ID) { r.sources[to] = append(r.sources[to], from) })
}

// An arrival is a spreading tag on a field, with the last step of the shortest way there.
type arrival struct {
	tag string
	// hops is zero where the field has the tag without lineage.
	hops int
	from model.ID
	// origin is the field at the start of that way.
	origin model.ID
}

func (r *Resolver) arrival(at model.ID, tag string) *arrival {
	arrivals := r.arrivals[at]
	if i := slices.IndexFunc(arrivals, func(a arrival) bool { return a.tag == tag }); i >= 0 {
		return &arrivals[i]
	}
	return nil
}

func (r *Resolver) pathOfTag(to engine.Found, tag string) []model.Key {
	before := func(id model.ID) model.ID { return r.arrival(id, tag).from }
	return r.pathOf(r.arrival(to.ID, tag).origin, to, before)
}

// traceSpread reads all that lies upstream of some fields, and then lets the tags run down.
func (r *Resolver) traceSpread(ctx context.Context, assets []engine.Found) error {
	// fresh has the fields that are not settled yet, and feeds has the edges into them.
	fresh, feeds := map[model.ID]engine.Found{}, map[model.ID][]model.ID{}
	for len(assets) > 0 {
		var level []engine.Found
		for _, found := range assets {
			if _, met := r.arrivals[found.ID]; isField(found) && !met {
				r.arrivals[found.ID] = nil
				fresh[found.ID] = found
				level = append(level, found)
			}
		}
		if err := cmp.Or(r.loadSources(ctx, level), r.loadDefinitions(ctx, level)); err != nil {
			return err
		}
		var upstream []model.ID
		for _, found := range level {
			r.seed(found)
			for _, from := range r.upstreamOf(found) {
				feeds[from], upstream = append(feeds[from], found.ID), append(upstream, from)
			}
		}
		var err error
		if assets, err = r.learn(ctx, upstream); err != nil {
			return err
		}
	}
	r.runDown(fresh, feeds)
	return nil
}

// upstreamOf includes, for the column of a model, the column that it builds, which is where its lineage ends.
func (r *Resolver) upstreamOf(field engine.Found) (ids []model.ID) {
	for _, from := range r.sources[field.ID] {
		ids = append(ids, from.id)
	}
	for _, built := range r.twins(field, r.definitions[field.Record.ID].builds) {
		ids = append(ids, built.ID)
	}
	return append(ids, computedFrom(field)...)
}

// sqlToken matches a string, a name in any quotes, or a plain name with the bracket that makes it a function's.
var sqlToken = regexp.MustCompile("'[^']*'|\"[^\"]*\"|`[^`]*`|\\[[^]]*]|[\\w$[:^ascii:]]+\\(?")

// computedFrom returns the columns of its own table that the expression of a generated column names.
func computedFrom(field engine.Found) (ids []model.ID) {
	said := field.Attributes()
	expression := said.Get(model.AttrGeneratedAs)
	if how := said.Get(model.AttrGenerated); how == "stored" || how == "virtual" {
		expression = cmp.Or(expression, said.Get(model.AttrDefault)) // which is where PostgreSQL has it
	}
	if expression == "" {
		return nil
	}
	live := func(n *store.Node) bool { return n.Status != model.Deleted && n.ID != field.ID }
	for _, token := range sqlToken.FindAllString(expression, -1) {
		name := []string{strings.Trim(token, "\"`[]")}
		if column := engine.FieldAt(field.Record, &field.Record.Node, name, true, live); column != nil {
			ids = append(ids, column.ID)
		}
	}
	return ids
}

func (r *Resolver) seed(field engine.Found) {
	for _, tag := range r.ownTags(field) {
		if r.spreading[tag] && r.arrival(field.ID, tag) == nil {
			r.arrivals[field.ID] = append(r.arrivals[field.ID], arrival{tag: tag, origin: field.ID})
		}
	}
}

// runDown goes breadth first. Of equally short ways it takes the one through the lowest id, so that the
// path of a field does not depend on which others were asked about.
func (r *Resolver) runDown(fresh map[model.ID]engine.Found, feeds map[model.ID][]model.ID) {
	type carrier struct {
		id  model.ID
		tag string
	}
	byHops, farthest := map[int][]carrier{}, 0
	for id := range feeds {
		if _, exists := r.known[id]; !exists {
			continue
		}
		for _, arrived := range r.arrivals[id] {
			byHops[arrived.hops] = append(byHops[arrived.hops], carrier{id, arrived.tag})
			farthest = max(farthest, arrived.hops)
		}
	}
	for hops := 0; hops <= farthest; hops++ {
		for _, from := range byHops[hops] {
			origin := r.arrival(from.id, from.tag).origin
			for _, to := range feeds[from.id] {
				if there := r.arrival(to, from.tag); there != nil {
					if there.hops == hops+1 && from.id < there.from {
						there.from, there.origin = from.id, origin
					}
				} else if !r.refuses(fresh[to], from.tag) {
					r.arrivals[to] = append(r.arrivals[to], arrival{from.tag, hops + 1, from.id, origin})
					if _, exists := r.known[to]; exists {
						byHops[hops+1] = append(byHops[hops+1], carrier{to, from.tag})
						farthest = max(farthest, hops+1)
					}
				}
			}
		}
	}
	for id := range fresh {
		slices.SortFunc(r.arrivals[id], func(a, b arrival) int { return cmp.Compare(a.tag, b.tag) })
	}
}
