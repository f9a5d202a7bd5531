package sheet_test

import (
	"bytes"
	"fmt"
	"io"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/model"
	"github.com/stocktake/stocktake/catalog/sheet"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/internal/testkit/rig"
)

// BenchmarkSheet has a row for each of 100,000 columns. An import changes the description, the tags
// and a property in every one, with 1,000 tags in all. A workbook is saved with shared strings, as Excel does.
func BenchmarkSheet(b *testing.B) {
	for _, kind := range storeKinds {
		b.Run(kind, func(b *testing.B) {
			o, round := largeOffice(b, kind), 0
			load := func(b *testing.B, g *grid, options sheet.ImportOptions) {
				b.StopTimer()
				round++
				for i, row := range g.rows[1:] {
					row[1] = fmt.Sprintf("What column %d holds, as it was written down in round %d.", i, round)
					row[2], row[5] = fmt.Sprintf("round-%d, group-%d", round, i/100), fmt.Sprint(round)
				}
				file := g.save()
				b.StartTimer()
				report, err := sheet.Import(b.Context(), o.Catalog, bytes.NewReader(file), options)
				require.NoError(b, err)
				require.Equal(b, 300_000, len(report.Lines))
			}
			for _, format := range formats {
				options := sheet.ExportOptions{Format: format, Kind: catalog.KindColumn}
				measure := func(name string, job func(*testing.B, func() *grid)) {
					b.Run(string(format)+"/"+name, func(b *testing.B) {
						for b.Loop() {
							job(b, func() *grid {
								b.StopTimer()
								defer b.StartTimer()
								return open(b, format, o.file(options))
							})
						}
					})
				}
				measure("import", func(b *testing.B, export func() *grid) { load(b, export(), sheet.ImportOptions{}) })
				measure("dry-run", func(b *testing.B, export func() *grid) {
					load(b, export(), sheet.ImportOptions{DryRun: true})
				})
				measure("by-hand", func(b *testing.B, export func() *grid) {
					load(b, export().without("proof", "inherited_description", "type", "kind"), sheet.ImportOptions{})
				})
				measure("export", func(b *testing.B, _ func() *grid) {
					rows, err := sheet.Export(b.Context(), o.Catalog, io.Discard, options)
					require.NoError(b, err)
					require.Equal(b, 100_000, rows)
				})
			}
		})
	}
}

func largeOffice(b *testing.B, kind string) office {
	o := office{Rig: rig.New(b, openStore(b, kind), harvest.Options{})}
	fields, tables := make([]catalog.Field, 20), make([]catalog.AssetSpec, 5000)
	for i := range fields {
		text := catalog.Attributes{{Name: catalog.AttrType, Value: "text"}}
		fields[i] = catalog.Field{Name: fmt.Sprint("column_", i), Attributes: text}
	}
	for i := range tables {
		key := catalog.Key{"warehouse", "main", fmt.Sprint("schema_", i/250), fmt.Sprint("table_", i)}
		tables[i] = catalog.AssetSpec{Key: key, Kind: catalog.KindTable, Fields: fields}
	}
	_, err := o.Catalog.Put(b.Context(), tables...)
	require.NoError(b, err)
	_, err = o.Catalog.SetProperty(b.Context(), catalog.Property{Name: "tier", Type: model.TypeNumber})
	require.NoError(b, err)
	return o
}
