package sqlfiles

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/model"
	"github.com/stocktake/stocktake/connector/internal/flows"
	"github.com/stocktake/stocktake/connector/internal/keys"
	"github.com/stocktake/stocktake/connector/internal/querylog"
	"github.com/stocktake/stocktake/internal/replay"
	"github.com/stocktake/stocktake/lineage/sqlparse"
	"github.com/stocktake/stocktake/scope"
)

const (
	jobsFolder = "scripts"

	attrFile = "file"

	warningsPerFile = 10
)

// A writer turns what the files have left into a snapshot.
type writer struct {
	options
	*replay.Schema
	files []*replay.File
	into  *catalog.Snapshot
	// blind is set if something that was not read might define or change anything.
	blind      bool
	containers map[string]scope.Place
	partitions map[*replay.Object][]*replay.Object
	log        *querylog.Log
}

func newWriter(opts options, schema *replay.Schema, files []*replay.File) *writer {
	return &writer{
		options: opts, Schema: schema, files: files, into: catalog.NewSnapshot(opts.origin(), scope.Filter{}),
		containers: map[string]scope.Place{}, partitions: map[*replay.Object][]*replay.Object{},
		blind: slices.ContainsFunc(files, func(f *replay.File) bool { return f.Err != nil || f.Blind > 0 }),
	}
}

func (w *writer) snapshot() *catalog.Snapshot {
	for place, comment := range w.Containers() {
		w.addSchema(place, comment)
	}
	for o := range w.Objects() {
		if whole := w.Whole(o); whole != o && !o.Partitioned {
			w.partitions[whole] = append(w.partitions[whole], o)
		}
	}
	for o := range w.Objects() {
		if w.Whole(o) == o {
			w.addObject(o)
		}
	}
	for stage := range w.Stages() {
		if place := w.stagePlace(stage); stage.URL == "" {
			w.addSchema(place[:len(place)-1], "")
			w.into.Add(catalog.Item{Place: place, Kind: catalog.KindFile, Attributes: catalog.Attributes{{Name: attrFile, Value: stage.File.Path}}})
		}
	}
	w.addJobs()
	if !w.blind {
		w.into.Listed(nil, scope.Complete)
		for _, place := range w.containers {
			w.into.Listed(place, scope.Complete)
		}
	}
	return w.into
}

// addSchema adds what holds tables, and the database above it if there is one.
func (w *writer) addSchema(place scope.Place, comment string) {
	kind := catalog.KindSchema
	if len(place) > 1 {
		w.addContainer(place[:1], catalog.KindDatabase)
	} else if w.dialect != sqlparse.Oracle {
		kind = catalog.KindDatabase
	}
	w.addContainer(place, kind, stated(catalog.Attributes{{Name: catalog.AttrDescription, Value: comment}}, !w.blind)...)
}

func (w *writer) addContainer(place scope.Place, kind catalog.Kind, attributes ...catalog.Attribute) {
	if key := place.String(); w.containers[key] == nil {
		w.containers[key] = place
		w.into.Add(catalog.Item{Place: place, Kind: kind, Attributes: attributes})
	}
}

func (w *writer) addObject(o *replay.Object) {
	item := catalog.Item{Place: w.Place(o), Kind: catalog.KindRoutine}
	w.addSchema(item.Place[:len(item.Place)-1], "")

	sure := !w.blind && !o.Doubtful
	item.Attributes = catalog.Attributes{{Name: attrFile, Value: o.File.Path}, {Name: catalog.AttrDescription, Value: o.Comment}}
	set := func(name, value string) {
		item.Attributes = append(item.Attributes, catalog.Attribute{Name: name, Value: value})
	}
	switch o.Kind {
	case sqlparse.ObjectTable:
		item.Kind, item.References = catalog.KindTable, w.foreignKeys(o)
		for _, partition := range w.partitions[o] {
			item.References = append(item.References, w.foreignKeys(partition)...)
		}
		var unique [][]string
		for _, key := range o.Constraints {
			sure = sure && !w.AnyDoubtful([]sqlparse.Table{key.References})
			if key.Kind == sqlparse.ConstraintUnique && len(key.Columns) > 0 {
				unique = append(unique, w.columns(o, key.Columns))
			}
		}
		set(catalog.AttrPrimaryKey, keys.Primary(w.columns(o, o.PrimaryKey())))
		set(catalog.AttrUniqueKeys, keys.Unique(unique))
		set(catalog.AttrDefinition, w.safe(o.Definition))
		if n := len(w.partitions[o]); n > 0 || o.Partitioned {
			set(catalog.AttrTableType, "partitioned")
			set(catalog.AttrPartitions, strconv.Itoa(n))
		} else {
			set(catalog.AttrTableType, o.Refresh)
			set(catalog.AttrPartitions, "")
		}
		if o.IsDerived() {
			item.References = append(item.References, w.viewFlows(o)...)
		}
	case sqlparse.ObjectView, sqlparse.ObjectMaterializedView:
		item.Kind, item.References = catalog.KindView, w.viewFlows(o)
		set(catalog.AttrDefinition, w.safe(o.Definition))
		set(catalog.AttrTableType, strings.TrimSpace(strings.TrimSuffix(string(o.Kind), "view")))
	default:
		item.References = flows.Without(flows.Job(o.Made.Lineage, w.estate()), item.Place)
		set(replay.AttrRoutineType, string(o.Kind))
	}
	item.ReferencesListed = sure
	if o.Kind.HasRows() {
		if item.Fields = w.fields(o, sure); sure && !o.Open() {
			item.FieldsListed = scope.Complete
		}
	}
	item.Attributes = stated(item.Attributes, sure)
	if o.Kind.HasRows() {
		w.log.Tell(&item)
	}
	w.into.Add(item)
}

func (w *writer) safe(sql string) string { return sqlparse.HideSecrets(w.dialect, sql) }

// stated leaves out the empty attributes unless it is sure that nothing sets them.
func stated(attributes catalog.Attributes, sure bool) catalog.Attributes {
	return slices.DeleteFunc(attributes, func(a catalog.Attribute) bool { return a.Value == "" && !sure })
}

func (w *writer) fields(o *replay.Object, sure bool) []catalog.Field {
	fields := make([]catalog.Field, 0, len(o.Columns))
	seen := make(map[string]bool, len(o.Columns))
	for i, column := range o.Columns {
		name := w.dialect.Fold(column.Name)
		if replay.IsStar(column) || name == "" || len(name) > model.MaxNameBytes || seen[name] {
			continue
		}
		attributes := catalog.Attributes{
			{Name: catalog.AttrDefault, Value: w.safe(column.Default)}, {Name: catalog.AttrDescription, Value: column.Comment},
			{Name: replay.AttrGenerated, Value: w.safe(column.Generated)}, {Name: catalog.AttrPosition, Value: strconv.Itoa(i + 1)},
		}
		if column.Type != "" { // a query does not say, and a live source of the same system may
			attributes = append(attributes,
				catalog.Attribute{Name: catalog.AttrNullable, Value: strconv.FormatBool(!column.NotNull)},
				catalog.Attribute{Name: catalog.AttrType, Value: w.typeOf(column)})
		}
		seen[name], fields = true, append(fields, catalog.Field{Name: name, Attributes: stated(attributes, sure)})
	}
	return fields
}

// typeOf drops the brackets that SQL Server's tools put round every type.
func (w *writer) typeOf(column sqlparse.ColumnDef) string {
	if w.dialect != sqlparse.TSQL {
		return column.Type
	}
	return strings.ReplaceAll(strings.ReplaceAll(column.Type, "[", ""), "]", "")
}

func (w *writer) addJobs() {
	top := jobsFolder
	for w.containers[top] != nil {
		top += "_"
	}
	for _, f := range w.files {
		place := append(scope.Place{top}, strings.Split(strings.ToValidUTF8(f.Path, replay.LostLetter), "/")...)
		if f.Err != nil {
			w.into.Failed(place, f.Err)
			continue
		}
		w.warn(f)
		// A script that could not be read whole stays a job, so that it keeps its links.
		references := flows.Job(f.Job(), w.estate())
		if len(references) == 0 && (!f.Partial || f.Blind > 0) {
			continue
		}
		for depth := 1; depth < len(place); depth++ {
			w.addContainer(place[:depth], catalog.KindFolder)
		}
		w.into.Add(catalog.Item{
			Place: place, Kind: catalog.KindJob, Attributes: catalog.Attributes{{Name: attrFile, Value: f.Path}},
			Lineage: catalog.Lineage{
				References:       references,
				ReferencesListed: !w.blind && !f.Partial && !w.AnyDoubtful(f.Job().In) && !w.AnyDoubtful(f.Job().Out),
			},
		})
	}
}

func (w *writer) warn(f *replay.File) {
	if f.TearsDown {
		w.into.Warn(fmt.Sprintf("%s drops every table, so it was not played; number it if it is a migration, or name it in %s=", f.Path, settingSkip))
	}
	if f.Garbled > 0 {
		w.into.Warn(fmt.Sprintf("%s:%d: the text is not UTF-8, so some letters were lost; %s", f.Path, f.Garbled, replay.EncodingAdvice))
	}
	for i, problem := range f.Problems {
		if i == warningsPerFile {
			w.into.Warn(fmt.Sprintf("%s: %d more statements were not read whole", f.Path, len(f.Problems)-i))
			break
		}
		w.into.Warn(fmt.Sprintf("%s:%s", f.Path, problem))
	}
	if f.Blind > 0 {
		w.into.Warn(fmt.Sprintf("%s:%d: what was not read may define anything, so nothing is judged missing; mend the file, or name it in %s=",
			f.Path, f.Blind, settingSkip))
	}
}
