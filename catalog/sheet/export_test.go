package sheet_test

import (
	"bytes"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/model"
	"github.com/stocktake/stocktake/catalog/sheet"
	"github.com/stocktake/stocktake/internal/testkit/rig"
)

func TestExportHasWhatPeopleWrote(t *testing.T) {
	inBothFormats(t, func(t *testing.T, o office, format sheet.Format) {
		o.write(total, "description", "Net, in \"euros\"\nand cents")
		o.write(total, "owners", `"Doe, J", ops`)
		o.write(total, "tier", "2")
		g := o.export(format)
		assert.Equal(t, "key description tags owners terms code due is_checked regions tier properties.type "+
			"kind type inherited_description proof", strings.Join(g.rows[0], " "))
		assert.Equal(t, []string{
			total, "Net, in \"euros\"\nand cents", "", `"Doe, J", ops`, "", "", "", "", "", "2", "", "column", "text", "",
		}, g.row(total)[:14])
		assert.Empty(t, o.load(g.save()))
	})
}

func TestExportSelectsRows(t *testing.T) {
	o := newOffice(t, nil)
	export := func(options sheet.ExportOptions) *grid { return open(t, sheet.CSV, o.file(options)) }
	assert.Equal(t, people+" "+people+".name "+email, export(sheet.ExportOptions{Under: rig.Key(people)}).keys())
	assert.Equal(t, email, export(sheet.ExportOptions{Under: rig.Key(email)}).keys())
	assert.Equal(t, orders+" "+people, export(sheet.ExportOptions{Under: rig.Key("s"), Kind: catalog.KindTable}).keys())
	assert.NotContains(t, export(sheet.ExportOptions{Kind: catalog.KindColumn}).rows[0], "regions",
		"it is only for tables")

	for sort, options := range map[error]sheet.ExportOptions{
		catalog.ErrNotFound: {Under: rig.Key("s.nowhere")}, catalog.ErrInvalid: {Format: "ods"},
	} {
		var file bytes.Buffer
		_, err := sheet.Export(t.Context(), o.Catalog, &file, options)
		require.ErrorIs(t, err, sort)
		assert.Zero(t, file.Len())
	}
	_, err := sheet.Export(t.Context(), o.Catalog, io.Discard, sheet.ExportOptions{Status: catalog.Deleted})
	require.ErrorIs(t, err, catalog.ErrInvalid)
}

var convertible = []string{
	"=1+1", "+49 30 123", "- a list", "@me", "\t=1", "007", "1e5", "1234567890123456789", "1.10", "2027-01-31", "1-2",
	"SEPT2", "3:30 pm", "50%", "$5", "TRUE", "#N/A", "'=1", "''007", "'-1' means unknown",
}

func TestCSVGuardsWhatASpreadsheetWouldConvert(t *testing.T) {
	o := newOffice(t, nil)
	for _, text := range convertible {
		o.write(total, "description", text)
		g := o.export(sheet.CSV)
		require.Equal(t, "'"+text, *g.cell(total, "description"))
		assert.Empty(t, o.load(g.save()), "%s with the guard kept", text)
		assert.Empty(t, o.load(g.set(total, "description", text).save()), "%s with the guard dropped", text)
		o.load(g.set(email, "description", "'"+text).save())
		assert.Equal(t, strings.TrimSpace(text), o.value(email, "description"), "copied to another row")
	}
	for _, text := range []string{"12", "0", "'tis so", "3rd party", "May change", "P1"} {
		o.write(total, "description", text)
		assert.Equal(t, text, *o.export(sheet.CSV).cell(total, "description"))
	}
	o.write(total, "description", "a;=1")
	assert.Contains(t, string(o.file(sheet.ExportOptions{})), `,"a;=1",`, "a spreadsheet may split at semicolons too")
}

func TestEveryCellOfAWorkbookIsText(t *testing.T) {
	o := newOffice(t, nil)
	for _, text := range convertible {
		o.write(total, "description", text)
		file := o.file(sheet.ExportOptions{Format: sheet.XLSX, Under: rig.Key(total)})
		book, err := excelize.OpenReader(bytes.NewReader(file))
		require.NoError(t, err)
		kind, err := book.GetCellType("Assets", "B2")
		require.NoError(t, err)
		assert.Equal(t, excelize.CellTypeInlineString, kind, text)
		id, err := book.GetCellStyle("Assets", "C2")
		require.NoError(t, err)
		style, err := book.GetStyle(id)
		require.NoError(t, err)
		assert.Equal(t, 49, style.NumFmt, "what is typed in an empty cell stays text too")
		require.NoError(t, book.Close())
		assert.Empty(t, o.load(file), text)
	}
}

func TestAValueTooLongForACellIsKeptOrReplacedWhole(t *testing.T) {
	inBothFormats(t, func(t *testing.T, o office, format sheet.Format) {
		long, fitting := strings.Repeat("😀", 17_000), strings.Repeat("é", 32_765)
		o.write(total, "description", long)
		o.write(email, "description", fitting)
		g := o.export(format)
		require.Equal(t, fitting, *g.cell(email, "description"))
		standIn := *g.cell(total, "description")
		require.Contains(t, standIn, "cannot hold")
		assert.Equal(t, []string{total + " tags:  > big"}, o.load(g.set(total, "tags", "big").save()))
		o.refuse(g.set(total, "description", standIn+" More.").save(), catalog.ErrInvalid, "no cell can hold")
		o.load(g.set(total, "description", "Short.").save())
		assert.Equal(t, "Short.", o.value(total, "description"))
	})
}

func TestWhatIsInheritedIsShownAndFilteredByButNeverWritten(t *testing.T) {
	o := newOffice(t, nil)
	o.world.Thing("d.p.people").Attributes = catalog.Attributes{{Name: catalog.AttrDescription, Value: "A comment"}}
	o.Sync("s")
	o.write("s.d.p", "owners", "ops")
	o.write(email, "tags", "pii")
	export := func(under, conditions string) *grid {
		filter, err := model.ParseFilter(conditions)
		require.NoError(t, err)
		return open(t, sheet.CSV, o.file(sheet.ExportOptions{Under: rig.Key(under), Filter: filter}))
	}
	assert.Equal(t, email, export(people, "tag:pii").keys())
	g := export(people, "owner:ops has:description")
	require.Equal(t, people, g.keys())
	assert.Equal(t, "A comment", *g.cell(people, "inherited_description"))
	assert.Empty(t, *g.cell(people, "description")+*g.cell(people, "owners"))
	assert.Empty(t, o.load(g.save()))
}
