package sheet_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"
	"golang.org/x/text/encoding/unicode"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/sheet"
	"github.com/stocktake/stocktake/internal/testkit/rig"
)

const clean = "key,description,is_checked\ns.d.p.orders,\"Café, \"\"net\"\"\nand more\",true\n"

func TestCSVIsReadAsPeopleSaveIt(t *testing.T) {
	separated := func(by string) string {
		return strings.NewReplacer(",d", by+"d", ",i", by+"i", `,"C`, by+`"C`, ",t", by+"t").Replace(clean)
	}
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(separated("\t"))
	require.NoError(t, err)
	header, rows, _ := strings.Cut(clean, "\n")
	for name, file := range map[string]string{
		"clean": clean, "semicolons": "sep=;\n" + separated(";"), "tabs": separated("\t"), "bars": separated("|"),
		"BOM": "\ufeff" + clean, "UTF-16": wide, "padding": separated(" , "),
		"CRLF": strings.ReplaceAll(clean, "\n", "\r\n"), "CR": strings.ReplaceAll(clean, "\n", "\r"),
		"title":         "Our \"catalogue\",,\nKey,what it is called\n\n" + clean,
		"empty rows":    "\n" + header + "\n,,\n \n" + rows + "\n,,\n",
		"empty columns": "," + header + ",,\n," + strings.TrimSuffix(rows, "\n") + ",,",
		"headings":      "\" KEY \",Description ,Is Checked\n" + rows,
		"header again":  clean + clean,
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, []string{
				orders + " description:  > Café, \"net\"\nand more", orders + " properties.is_checked:  > true",
			}, newOffice(t, nil).load([]byte(file)))
		})
	}
}

func TestQuotesTypedByHandStay(t *testing.T) {
	assert.Equal(t, []string{orders + ` description:  > 5" disks`, people + " description:  > a\nb"},
		newOffice(t, nil).load([]byte("key,description\ns.d.p.\"orders\",5\" disks\ns.d.p.people,\"a\nb\"\n")))
}

func TestCSVInDoubtIsRefused(t *testing.T) {
	o := newOffice(t, nil)
	exported := o.file(sheet.ExportOptions{})
	for file, says := range map[string]string{
		"key;tier\ns.d.p.orders;1.234":                       "row 2, column tier: .*1234 or 1.2340",
		"key,description\ns.d.p.orders,\"open\ns.d.p,Next\n": "row 2: a quoted value does not end",
		"key,description,Description\n":                      "two columns for description",
		"key,kind\n":                                         "no column to import",
		"key;descr\n":                                        "column descr: ",
		string(exported[:bytes.LastIndex(exported, []byte(",column"))]): "row 11: .*cut short",
	} {
		o.refuse([]byte(file), catalog.ErrInvalid, says)
	}
}

func TestWorkbooksAreReadAsPeopleSaveThem(t *testing.T) {
	day := time.Date(2027, 4, 3, 0, 0, 0, 0, time.UTC)
	for _, c := range []struct {
		column string
		value  any
		style  excelize.Style
		want   string
	}{
		{"due", day, excelize.Style{NumFmt: 14}, "2027-04-03"},
		{"due", day, excelize.Style{NumFmt: 16}, "2027-04-03"},
		{"due", day, excelize.Style{NumFmt: 22}, "2027-04-03"},
		{"due", day, excelize.Style{CustomNumFmt: new(`[$-407]dd/mm/yy;@`)}, "2027-04-03"},
		{"due", "3 April 2027", excelize.Style{NumFmt: 14}, "2027-04-03"},
		{"description", day, excelize.Style{NumFmt: 14}, "2027-04-03"},
		{"tier", 1234.567, excelize.Style{NumFmt: 3}, "1234.567"},
		{"tier", -1234.5, excelize.Style{CustomNumFmt: new(`#,##0 "days";[Red](#,##0)`)}, "-1234.5"},
		{"tier", 0.1 + float64(len("ab"))/10, excelize.Style{}, "0.3"},
		{"code", 123456789012, excelize.Style{}, "123456789012"},
		{"code", 7, excelize.Style{CustomNumFmt: new("000")}, "007"},
		{"code", 0.5, excelize.Style{NumFmt: 9}, "50%"},
		{"is_checked", true, excelize.Style{}, "true"},
	} {
		for _, from1904 := range []bool{false, true} {
			o := newOffice(t, nil)
			o.load(workbook(t, func(book *excelize.File) {
				require.NoError(t, book.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: &from1904}))
				require.NoError(t, book.SetCellValue("Sheet1", "A1", "Key"))
				_, err := book.NewSheet("Data")
				require.NoError(t, err)
				require.NoError(t, book.SetCellValue("Data", "A1", "A title"))
				require.NoError(t, book.SetSheetRow("Data", "B3", &[]any{"Key", c.column}))
				require.NoError(t, book.SetSheetRow("Data", "B5", &[]any{orders, c.value}))
				style, err := book.NewStyle(&c.style)
				require.NoError(t, err)
				require.NoError(t, book.SetCellStyle("Data", "C5", "C5", style))
			}))
			assert.Equal(t, c.want, o.value(orders, c.column), "%+v", c)
		}
	}
}

func TestEveryVisibleWorksheetWithAHeaderIsRead(t *testing.T) {
	file := func(keys ...string) []byte {
		return workbook(t, func(book *excelize.File) {
			for i, key := range keys {
				name := fmt.Sprint("Team ", i)
				_, err := book.NewSheet(name)
				require.NoError(t, err)
				require.NoError(t, book.SetSheetRow(name, "A1", &[]string{"key", "owners"}))
				require.NoError(t, book.SetSheetRow(name, "A2", &[]string{key, name}))
				require.NoError(t, book.SetSheetVisible(name, i < 2))
			}
		})
	}
	o := newOffice(t, nil)
	assert.Equal(t, []string{orders + " owners:  > Team 0", people + " owners:  > Team 1"},
		o.load(file(orders, people, total)))
	o.refuse(file(total, total), catalog.ErrInvalid, `^row 2 of "Team 1", column owners: .* in row 2 of "Team 0"`)
}

func TestAFormulaGivesItsResultOrIsRefused(t *testing.T) {
	o := newOffice(t, nil)
	o.write(total, "description", "Gross")
	book := o.file(sheet.ExportOptions{Format: sheet.XLSX})
	with := func(cell string) []byte {
		return repacked(t, book, firstWorksheet, func(xml []byte) []byte {
			return regexp.MustCompile(`<c r="B7".*?</c>`).ReplaceAllLiteral(xml, []byte(cell))
		})
	}
	o.refuse(with(`<c r="B7"><f>A1</f><v/></c>`), catalog.ErrInvalid, "row 7, column description: .*no result")
	o.refuse(with(`<c r="B7" t="e"><f>net</f><v>#NAME?</v></c>`), catalog.ErrInvalid,
		"row 7, column description: .*failed")
	assert.Equal(t, []string{total + " description: Gross > key"},
		o.load(with(`<c r="B7" t="str"><f>A1</f><v>key</v></c>`)))
}

func TestCharactersLostOnSavingAreNoEdit(t *testing.T) {
	o := newOffice(t, nil)
	o.write(total, "description", "合計 😀, why?")
	o.write(total, "owners", "Łukasz")
	g := o.export(sheet.CSV).set(total, "description", "?? ??, why?").set(total, "owners", "?ukasz")
	o.refuse(g.save(), catalog.ErrInvalid, "column description: .*old encoding", "column owners: .*old encoding")
}

// People keep sheets, so the proofs that a release wrote must be read by every later one.
func TestAStoredProofIsRead(t *testing.T) {
	o := newOffice(t, nil)
	o.write(total, "description", "Later")
	o.write(total, "tags", "b, c")
	o.write(total, "tier", "1")
	assert.Equal(t, []string{total + " tags: b, c > c", total + " properties.tier: 1 > 2"},
		o.load([]byte("key,description,tags,tier,proof\n"+total+",Gross,a,2,"+
			"a40002.eui3jzhkqhlkz2vp4maxmezzmutbj2kkduatzi7k4upjisz3gebb6tuwd23d7bgyiqoiwbsezyavr4myr4ba")))
}

// archive returns a zip with one part, which may lie about its size.
func archive(t *testing.T, name string, packed int, size uint64) []byte {
	var file bytes.Buffer
	w := zip.NewWriter(&file)
	part, err := w.CreateRaw(&zip.FileHeader{
		Name: name, Method: zip.Deflate, CompressedSize64: uint64(packed), UncompressedSize64: size,
	})
	require.NoError(t, err)
	_, err = part.Write(make([]byte, packed))
	require.NoError(t, err)
	require.NoError(t, w.Close())
	return file.Bytes()
}

func TestAFileThatIsNoSheetIsRefusedWithTheCause(t *testing.T) {
	o := newOffice(t, nil)
	book := o.file(sheet.ExportOptions{Format: sheet.XLSX})
	for says, file := range map[string][]byte{
		"empty":                   nil,
		"line 2 is not UTF-8":     []byte("key,description\ns.d.p,Caf\xe9"),
		"header with the column":  []byte("name,description\ns.d.p,x"),
		"xls workbook":            []byte("\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"),
		"not a whole xlsx":        book[:len(book)/2],
		"another kind of archive": archive(t, "content.xml", 1, 1),
		"limit of 512 MB":         archive(t, "xl/workbook.xml", 100, 1<<40),
		"200 times its size":      archive(t, "xl/workbook.xml", 100_000, 100<<20),
		"separators":              []byte("key,tags\n" + strings.Repeat(",", 2<<20)),
		"limit of 1000000 rows":   []byte("key,tags\n" + strings.Repeat("s\n", sheet.MaxRows+1)),
	} {
		_, err := sheet.Import(t.Context(), o.Catalog, bytes.NewReader(file), sheet.ImportOptions{})
		require.ErrorIs(t, err, catalog.ErrInvalid, says)
		assert.ErrorContains(t, err, says)
	}
	_, err := sheet.Import(t.Context(), o.Catalog, endless{}, sheet.ImportOptions{})
	assert.ErrorContains(t, err, "limit of 256 MB")
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

const firstWorksheet = "xl/worksheets/sheet1.xml"

// repacked returns a workbook with the XML of one part changed.
func repacked(t rig.T, book []byte, name string, change func([]byte) []byte) []byte {
	from, err := zip.NewReader(bytes.NewReader(book), int64(len(book)))
	require.NoError(t, err)
	var file bytes.Buffer
	to := zip.NewWriter(&file)
	for _, part := range from.File {
		if part.Name != name {
			require.NoError(t, to.Copy(part))
			continue
		}
		r, err := part.Open()
		require.NoError(t, err)
		data, err := io.ReadAll(r)
		require.NoError(t, err)
		w, err := to.Create(part.Name)
		require.NoError(t, err)
		_, err = w.Write(change(data))
		require.NoError(t, err)
	}
	require.NoError(t, to.Close())
	return file.Bytes()
}

func TestABrokenWorksheetIsNotReadInPart(t *testing.T) {
	o := newOffice(t, nil)
	o.write(email, "description", "Sales & more")
	book := o.export(sheet.XLSX).set(total, "tags", "money").save()
	for name, change := range map[string]func([]byte) []byte{
		"cut short": func(xml []byte) []byte { return xml[:len(xml)*9/10] },
		"malformed": func(xml []byte) []byte { return bytes.Replace(xml, []byte(`<c r="B11"`), []byte(`& <c r="B11"`), 1) },
	} {
		_, err := o.try(repacked(t, book, firstWorksheet, change))
		assert.ErrorContains(t, err, "not a whole xlsx", name)
	}
}

// FuzzImport takes its input as a file, or as one part of a workbook, which a fuzzer could not pack.
func FuzzImport(f *testing.F) {
	o := newOffice(f, nil)
	o.write(total, "tags", "a, b")
	book := o.file(sheet.ExportOptions{Format: sheet.XLSX})
	f.Add([]byte(clean), "")
	f.Add([]byte("KEY;tier;due;regions\r\ns.d.p.orders;1.234,5;3 Apr 2027;\"EU;US\""), "")
	f.Add(o.export(sheet.CSV).set(total, "tags", "b, c").save(), "")
	f.Add(book, "")
	for _, part := range []string{firstWorksheet, "xl/styles.xml", "xl/workbook.xml", "xl/_rels/workbook.xml.rels"} {
		repacked(f, book, part, func(xml []byte) []byte {
			f.Add(xml, part)
			return xml
		})
	}
	f.Fuzz(func(t *testing.T, file []byte, part string) {
		if part != "" {
			file = repacked(t, book, part, func([]byte) []byte { return file })
		}
		report, err := sheet.Import(t.Context(), o.Catalog, bytes.NewReader(file), sheet.ImportOptions{DryRun: true})
		if err != nil {
			require.ErrorIs(t, err, catalog.ErrInvalid)
		}
		for _, line := range report.Lines {
			require.NotEqual(t, line.Old, line.New)
		}
	})
}
