package filter_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/internal/testkit/rig"
	"github.com/stocktake/stocktake/internal/testkit/toy"
)

// An estate is a random catalogue, with a record of what was put into it by key.
type estate struct {
	*rig.Rig
	*rand.Rand
	tables, columns []string
	written         map[string]catalog.Curation
	said            map[string]catalog.Attributes
	// definer has the model of a table or of its column, and built the reverse.
	definer, built map[string]string
	sources        map[string][]edge
}

type edge struct {
	from string
	copy bool
}

func pick[T any](e *estate, from ...T) T { return from[e.IntN(len(from))] }

func newEstate(t *testing.T, store catalog.Store, seed uint64, tables int) *estate {
	e := &estate{
		Rig: rig.New(t, store, harvest.Options{}), Rand: rand.New(rand.NewPCG(seed, 1)),
		written: map[string]catalog.Curation{}, said: map[string]catalog.Attributes{},
		definer: map[string]string{}, built: map[string]string{}, sources: map[string][]edge{},
	}
	warehouse, project := toy.New(), toy.New()
	for n := range tables {
		place := fmt.Sprintf("db%d.s%d.%s_%d", e.IntN(2), e.IntN(1+tables/6), pick(e, "orders", "Tmp", "users"), n)
		e.addTable(warehouse, "wh", place)
		e.tables = append(e.tables, "wh."+place)
		if e.IntN(4) == 0 {
			e.addModel(project, fmt.Sprint("p.models.m", n), "wh."+place)
		}
	}
	for range tables {
		from, to := pick(e, e.tables...), pick(e, e.tables...)
		e.link(warehouse.Thing(strings.TrimPrefix(to, "wh.")), from, to)
	}
	e.Add("wh", catalog.Mark, warehouse)
	e.Add("dbt", catalog.Mark, project)
	for _, code := range []string{"wh", "dbt"} {
		_, err := e.Harvester.Sync(t.Context(), code, harvest.SyncOptions{})
		require.NoError(t, err)
	}
	e.write(t)
	return e
}

var columnNames = []string{"id", "email", "total"}

func (e *estate) addTable(world *toy.World, system, place string) *toy.Thing {
	thing := world.Create(place + "(" + strings.Join(columnNames, ", ") + ")")
	say := func(key string, into *catalog.Attributes, name string, oneIn int, values ...string) {
		if e.IntN(oneIn) == 0 {
			*into = into.With(catalog.Attributes{{Name: name, Value: pick(e, values...)}})
		}
		e.said[key] = *into
	}
	key := system + "." + place
	say(key, &thing.Attributes, catalog.AttrDescription, 5, "comment on "+key)
	say(key, &thing.Attributes, catalog.AttrOwner, 3, "finance", "Sales")
	say(key, &thing.Attributes, catalog.AttrRowCount, 2, "0", "7", "950", "1000", "1001", "5000000")
	say(key, &thing.Attributes, catalog.AttrTags, 6, "gold", "gold, personal")
	for i := range thing.Fields {
		column := key + "." + thing.Fields[i].Name
		say(column, &thing.Fields[i].Attributes, catalog.AttrDescription, 8, "comment on "+column)
		say(column, &thing.Fields[i].Attributes, catalog.AttrTags, 20, "personal", "Gold")
		say(column, &thing.Fields[i].Attributes, catalog.AttrType, 1, "int", "TEXT", "a type whose name is too long for the index")
		e.columns = append(e.columns, column)
	}
	return thing
}

func (e *estate) addModel(project *toy.World, place, table string) {
	model := e.addTable(project, "dbt", place)
	model.Kind = "model"
	model.References = []catalog.Reference{{To: catalog.Name{Key: rig.Key(table)}, Relation: catalog.Flows, Defines: true}}
	e.definer[table] = "dbt." + place
	for _, name := range columnNames {
		e.definer[table+"."+name], e.built["dbt."+place+"."+name] = "dbt."+place+"."+name, table+"."+name
	}
}

func (e *estate) link(reader *toy.Thing, from, to string) {
	name := catalog.Name{Key: rig.Key(from)}
	if from == to || slices.ContainsFunc(reader.References, func(r catalog.Reference) bool { return slices.Equal(r.From.Key, name.Key) }) {
		return
	}
	reference := catalog.Reference{From: name, Relation: pick(e, catalog.Flows, catalog.Flows, catalog.Flows, catalog.References)}
	for _, column := range columnNames {
		pair := catalog.ColumnPair{From: column, To: pick(e, append(columnNames, "")...)}
		pair.Copy = pair.To != "" && e.IntN(3) > 0
		reference.Columns = append(reference.Columns, pair)
		if pair.To != "" && reference.Relation == catalog.Flows {
			e.sources[to+"."+pair.To] = append(e.sources[to+"."+pair.To], edge{from + "." + column, pair.Copy})
		}
	}
	reader.References = append(reader.References, reference)
}

func (e *estate) write(t *testing.T) {
	var config harvest.Config
	for _, tag := range []catalog.Tag{
		{Name: "pii", Synonyms: []string{"personal"}, Spread: true},
		{Name: "contact", Match: []string{"E*IL"}, Kinds: []catalog.Kind{catalog.KindColumn}},
		{Name: "scratch", Match: []string{"db1.*.tmp_1*"}, Spread: true},
	} {
		_, err := e.Catalog.SetTag(t.Context(), tag)
		require.NoError(t, err)
	}
	for _, p := range []catalog.Property{
		{Name: "tier", Type: catalog.TypeNumber, Many: true}, {Name: "due", Type: catalog.TypeDate},
		{Name: "risk", Type: catalog.TypeChoice, Choices: []string{"low", "medium", "high"}},
	} {
		_, err := e.Catalog.SetProperty(t.Context(), p)
		require.NoError(t, err)
	}
	for _, asset := range e.Assets("") {
		key, c := asset.Key.String(), catalog.Curation{Properties: catalog.Properties{}}
		some := func(oneIn int, values ...string) []string {
			if e.IntN(oneIn) > 0 {
				return nil
			}
			return []string{pick(e, values...)}
		}
		c.Description = strings.Join(some(8, "written on "+key), "")
		c.Tags, c.Owners, c.Terms = some(12, "pii", "gold", "not-pii"), some(9, "sales", "Sales", "ops"), some(9, "Order")
		if c.Tags == nil {
			c.StoppedTags = some(8, "pii", "contact", "gold")
		}
		for _, name := range some(3, "tier", "due", "risk") {
			values := map[string][]string{
				"tier": {"-30.5", "0", "1", "2", "1000"}, "due": {"1999-01-01", "2027-01-15", "2027-01-31", "2050-06-01"}, "risk": {"low", "medium", "high"},
			}[name]
			if c.Properties[name] = catalog.TextValue(pick(e, values...)); name == "tier" {
				c.Properties[name] = catalog.ListValue(c.Properties[name], catalog.TextValue(pick(e, values...)))
			}
		}
		e.written[key] = c
		config.Curation = append(config.Curation, harvest.Curation{Key: asset.Key, Annotation: catalog.Annotation{
			Description: &c.Description, Properties: c.Properties, Tags: catalog.ListEdit{Add: c.Tags},
			Owners: catalog.ListEdit{Add: c.Owners}, Terms: catalog.ListEdit{Add: c.Terms}, StoppedTags: catalog.ListEdit{Add: c.StoppedTags},
		}})
	}
	_, err := e.Harvester.Apply(t.Context(), config, harvest.ApplyOptions{})
	require.NoError(t, err)
}

// What follows says the rules again, as plainly as they can be said, over keys.

func (e *estate) saidTags(key string) (tags []string) {
	for tag := range strings.SplitSeq(e.said[key].Get(catalog.AttrTags), ", ") {
		if tag = strings.Replace(strings.ToLower(tag), "personal", "pii", 1); tag != "" {
			tags = append(tags, tag)
		}
	}
	return tags
}

func (e *estate) tags() map[string]map[string]bool {
	all := map[string]map[string]bool{}
	give := func(key string, tags ...string) (gained bool) {
		for _, tag := range tags {
			stopped := slices.Contains(slices.Concat(e.written[key].StoppedTags, e.written[e.definer[key]].StoppedTags), tag)
			if !all[key][tag] && (!stopped || slices.Contains(e.written[key].Tags, tag)) {
				all[key][tag], gained = true, true
			}
		}
		return gained
	}
	for key, written := range e.written {
		all[key] = map[string]bool{}
		give(key, slices.Concat(written.Tags, e.saidTags(key), e.written[e.definer[key]].Tags, e.saidTags(e.definer[key]))...)
		if strings.HasSuffix(key, ".email") {
			give(key, "contact")
		}
		if strings.HasPrefix(key, "wh.db1.") && strings.Contains(key, ".Tmp_1") {
			give(key, "scratch")
		}
	}
	for gained := true; gained; {
		gained = false
		for _, key := range e.columns {
			for _, source := range append(e.sources[key], edge{from: e.built[key]}) {
				for _, tag := range []string{"pii", "scratch"} {
					gained = all[source.from][tag] && give(key, tag) || gained
				}
			}
		}
	}
	return all
}

func (e *estate) owners(key string) (owners []string) {
	own := func(key string) []string {
		if said := e.said[key].Get(catalog.AttrOwner); e.written[key].Owners == nil && said != "" && strings.HasPrefix(key, "dbt.") {
			return []string{said}
		}
		return e.written[key].Owners
	}
	if e.written[key].Owners != nil {
		return own(key)
	}
	if dot := strings.LastIndex(key, "."); dot > 0 {
		owners = e.owners(key[:dot])
	}
	return slices.Concat(own(key), own(e.definer[key]), owners)
}

func (e *estate) description(key string) string {
	for seen := map[string]bool{}; !seen[key]; key = e.sources[key][0].from {
		seen[key] = true
		for _, at := range []string{key, e.definer[key]} {
			for _, text := range []string{e.written[at].Description, e.said[at].Get(catalog.AttrDescription)} {
				if text != "" {
					return text
				}
			}
		}
		if len(e.sources[key]) != 1 || !e.sources[key][0].copy {
			break
		}
	}
	return ""
}

func folded(labels []string) []string {
	set := map[string]bool{}
	for _, label := range labels {
		set[catalog.Fold(label)] = true
	}
	return slices.Sorted(maps.Keys(set))
}
