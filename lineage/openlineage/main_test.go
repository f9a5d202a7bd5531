package openlineage_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/connector"
	source "github.com/stocktake/stocktake/connector/openlineage"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/internal/testkit/rig"
	"github.com/stocktake/stocktake/lineage/openlineage"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// An estate is a catalogue with the OpenLineage source ol.
type estate struct {
	*rig.Rig
	*openlineage.Intake
}

type cleaningT interface {
	rig.T
	Cleanup(func())
}

func newEstate(t cleaningT, store catalog.Store) estate {
	r := rig.New(t, store, harvest.Options{Connectors: []connector.Connector{source.Connector{}}})
	r.Put(harvest.Spec{Code: "ol", URL: "openlineage:"})
	e := estate{r, r.Harvester.Intake(openlineage.Options{MaxWait: 50 * time.Millisecond})}
	t.Cleanup(func() { require.NoError(t, e.Close()) })
	return e
}

type object = map[string]any

func minute(n int) time.Time { return time.Date(2026, 1, 1, 0, n, 0, 0, time.UTC) }

// event returns a run event of a job in the namespace etl; with no run, a job event.
func event(kind, job, run string, at int, parts ...func(object)) object {
	e := object{"eventType": kind, "eventTime": minute(at), "job": object{"namespace": "etl", "name": job, "facets": object{}}}
	if run != "" {
		e["run"] = object{"runId": run, "facets": object{}}
	}
	for _, part := range parts {
		part(e)
	}
	return e
}

func datasetEvent(at int, dataset object) object {
	return object{"eventTime": minute(at), "dataset": dataset}
}

func in(datasets ...object) func(object)  { return func(e object) { e["inputs"] = datasets } }
func out(datasets ...object) func(object) { return func(e object) { e["outputs"] = datasets } }

// facet sets a facet of the run or the job.
func facet(of, name string, value any) func(object) {
	return func(e object) { e[of].(object)["facets"].(object)[name] = value }
}

func sql(query string) func(object) { return facet("job", "sql", object{"query": query}) }

// named returns a dataset that is written as "namespace name", or as a name in the namespace wh.
// Its facets are given as names and values.
func named(text string, facets ...any) object {
	namespace, name, ok := strings.Cut(text, " ")
	if !ok {
		namespace, name = "wh", text
	}
	all := object{}
	for ; len(facets) > 0; facets = facets[2:] {
		all[facets[0].(string)] = facets[1]
	}
	return object{"namespace": namespace, "name": name, "facets": all}
}

func schema(columns ...string) object {
	var fields []object
	for _, column := range columns {
		fields = append(fields, object{"name": column, "type": "int"})
	}
	return object{"fields": fields}
}

func symlink(to string) object { return object{"identifiers": []object{named(to)}} }

func columns(dataset, from, to string) object {
	field := named(dataset)
	field["field"] = from
	return object{"fields": object{to: object{"inputFields": []object{field}}}}
}

func (e estate) parse(sent object) *openlineage.Event {
	data, err := json.Marshal(sent)
	require.NoError(e.T, err)
	parsed, err := openlineage.Parse(data)
	require.NoError(e.T, err)
	return parsed
}

// send records each event in a commit of its own.
func (e estate) send(events ...object) {
	e.T.Helper()
	for _, sent := range events {
		require.NoError(e.T, e.Record(e.T.Context(), "ol", e.parse(sent)))
	}
}

func arrows(links []catalog.Link) []string {
	texts := []string{}
	for _, link := range links {
		texts = append(texts, fmt.Sprintf("%s %s %s", link.From, map[bool]string{false: ">", true: "?"}[link.Indirect], link.To))
	}
	slices.Sort(texts)
	return texts
}

// edges returns all current links, as "from > to", or "from ? to" for a column that only filters.
func (e estate) edges() []string {
	return arrows(rig.All(e.T, e.Catalog.Links(e.T.Context(), nil, catalog.LinkOptions{Indirect: true})))
}

func (e estate) keys(under string) (keys []string) {
	for _, asset := range e.Assets(under) {
		keys = append(keys, asset.Key.String())
	}
	return keys
}

func (e estate) run(id string) openlineage.Run {
	e.T.Helper()
	run, err := e.Run(e.T.Context(), id)
	require.NoError(e.T, err)
	return run
}

// orders returns every order of the values.
func orders[T any](values ...T) (all [][]T) {
	if len(values) == 0 {
		return [][]T{nil}
	}
	for i, value := range values {
		for _, rest := range orders(slices.Delete(slices.Clone(values), i, i+1)...) {
			all = append(all, append(rest, value))
		}
	}
	return all
}

// inEveryOrder checks a new estate for each order of the events, each sent twice.
func inEveryOrder(t *testing.T, events []object, check func(estate)) {
	t.Helper()
	for _, order := range orders(events...) {
		e := newEstate(t, nil)
		e.send(slices.Concat(order, order)...)
		check(e)
	}
}
