package sheet_test

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/model"
	"github.com/stocktake/stocktake/catalog/sheet"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/internal/testkit/pgtest"
	"github.com/stocktake/stocktake/internal/testkit/rig"
	"github.com/stocktake/stocktake/internal/testkit/toy"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

const (
	orders = "s.d.p.orders"
	total  = orders + ".total"
	people = "s.d.p.people"
	email  = people + ".email"
)

var formats = []sheet.Format{sheet.CSV, sheet.XLSX}

// An office is a catalogue of two tables, with a property of each type.
type office struct {
	*rig.Rig
	world *toy.World
}

func newOffice(t rig.T, store catalog.Store) office {
	o := office{Rig: rig.New(t, store, harvest.Options{})}
	o.world = o.Add("s", catalog.Mark, toy.New("d.p.orders(id, total, placed)", "d.p.people(name, email)"))
	o.Sync("s")
	for _, p := range []catalog.Property{
		{Name: "tier", Type: model.TypeNumber}, {Name: "due", Type: model.TypeDate}, {Name: "code", Type: model.TypeText},
		{Name: "is_checked", Type: model.TypeBoolean}, {Name: "type", Type: model.TypeText},
		{Name: "regions", Type: model.TypeChoice, Choices: []string{"EU", "US"}, Many: true,
			Kinds: []catalog.Kind{catalog.KindTable}},
	} {
		_, err := o.Catalog.SetProperty(t.Context(), p)
		require.NoError(t, err)
	}
	return o
}

// write replaces one value, as a colleague does while the sheet is away.
func (o office) write(key, field, text string) {
	o.T.Helper()
	var edit catalog.Annotation
	switch list := (catalog.ListEdit{Clear: true, Add: model.SplitLabels(text)}); field {
	case "description":
		edit.Description = &text
	case "tags":
		edit.Tags = list
	case "owners":
		edit.Owners = list
	case "terms":
		edit.Terms = list
	default:
		edit.Properties = model.Properties{field: model.TextValue(text)}
	}
	_, err := o.Catalog.Annotate(o.T.Context(), rig.Key(key), edit)
	require.NoError(o.T, err)
}

func (o office) value(key, field string) string {
	o.T.Helper()
	switch asset := o.Get(key); field {
	case "description":
		return asset.Description
	case "tags":
		return model.JoinLabels(asset.Tags)
	case "owners":
		return model.JoinLabels(asset.Owners)
	case "terms":
		return model.JoinLabels(asset.Terms)
	default:
		return asset.Properties[field].String()
	}
}

func (o office) file(options sheet.ExportOptions) []byte {
	o.T.Helper()
	var file bytes.Buffer
	_, err := sheet.Export(o.T.Context(), o.Catalog, &file, options)
	require.NoError(o.T, err)
	return file.Bytes()
}

func (o office) export(format sheet.Format) *grid {
	return open(o.T, format, o.file(sheet.ExportOptions{Format: format}))
}

// try imports a file after a dry run, which must foretell the result. A refusal must write nothing.
func (o office) try(file []byte) ([]string, error) {
	o.T.Helper()
	before := len(o.Feed())
	dry, dryErr := sheet.Import(o.T.Context(), o.Catalog, bytes.NewReader(file), sheet.ImportOptions{DryRun: true})
	require.Len(o.T, o.Feed(), before, "a dry run wrote")
	report, err := sheet.Import(o.T.Context(), o.Catalog, bytes.NewReader(file), sheet.ImportOptions{})
	require.Equal(o.T, dry, report)
	require.Equal(o.T, fmt.Sprint(dryErr), fmt.Sprint(err))
	require.Len(o.T, o.Feed(), before+len(report.Lines), "history has other changes than the report")
	var lines []string
	for _, line := range report.Lines {
		lines = append(lines, fmt.Sprintf("%s %s: %s > %s", line.Key, line.Field, line.Old, line.New))
	}
	return lines, err
}

// load imports a file, which must change nothing a second time.
func (o office) load(file []byte) []string {
	o.T.Helper()
	lines, err := o.try(file)
	require.NoError(o.T, err)
	again, err := o.try(file)
	require.NoError(o.T, err)
	require.Empty(o.T, again, "the second import changed something")
	return lines
}

// refuse imports a file that must have one problem for each pattern.
func (o office) refuse(file []byte, sort error, patterns ...string) {
	o.T.Helper()
	_, err := o.try(file)
	require.ErrorIs(o.T, err, sort)
	var refused *sheet.RefusedError
	require.ErrorAs(o.T, err, &refused)
	require.Len(o.T, refused.Problems, len(patterns), err.Error())
	for i, pattern := range patterns {
		require.Regexp(o.T, pattern, refused.Problems[i].String())
	}
}

// A grid is a sheet as a person has it open.
type grid struct {
	t      rig.T
	format sheet.Format
	rows   [][]string
}

func open(t rig.T, format sheet.Format, file []byte) *grid {
	g := &grid{t: t, format: format}
	var err error
	if format == sheet.CSV {
		g.rows, err = csv.NewReader(bytes.NewReader(bytes.TrimPrefix(file, []byte("\ufeff")))).ReadAll()
		require.NoError(t, err)
		return g
	}
	book, err := excelize.OpenReader(bytes.NewReader(file))
	require.NoError(t, err)
	defer book.Close()
	g.rows, err = book.GetRows(book.GetSheetName(0))
	require.NoError(t, err)
	return g
}

func (g *grid) row(key string) []string {
	at := slices.Index(g.rows[0], "key")
	i := slices.IndexFunc(g.rows, func(row []string) bool { return row[at] == key })
	require.Positive(g.t, i, "no row has the key %s", key)
	return g.rows[i]
}

func (g *grid) cell(key, column string) *string { return &g.row(key)[slices.Index(g.rows[0], column)] }

func (g *grid) set(key, column, text string) *grid {
	*g.cell(key, column) = text
	return g
}

func (g *grid) without(columns ...string) *grid {
	for _, column := range columns {
		at := slices.Index(g.rows[0], column)
		for i := range g.rows {
			g.rows[i] = slices.Delete(g.rows[i], at, at+1)
		}
	}
	return g
}

func (g *grid) keys() string {
	var keys []string
	for _, row := range g.rows[1:] {
		keys = append(keys, row[0])
	}
	return strings.Join(keys, " ")
}

func (g *grid) save() []byte {
	var file bytes.Buffer
	if g.format == sheet.CSV {
		require.NoError(g.t, csv.NewWriter(&file).WriteAll(g.rows))
		return file.Bytes()
	}
	return workbook(g.t, func(book *excelize.File) {
		for i := range g.rows {
			require.NoError(g.t, book.SetSheetRow("Sheet1", fmt.Sprint("A", i+1), &g.rows[i]))
		}
	})
}

func workbook(t rig.T, fill func(*excelize.File)) []byte {
	book := excelize.NewFile()
	defer book.Close()
	fill(book)
	file, err := book.WriteToBuffer()
	require.NoError(t, err)
	return file.Bytes()
}

func inBothFormats(t *testing.T, test func(*testing.T, office, sheet.Format)) {
	for _, format := range formats {
		t.Run(string(format), func(t *testing.T) { test(t, newOffice(t, nil), format) })
	}
}
