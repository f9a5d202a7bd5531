package ssis_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/connector/connectortest"
	"github.com/stocktake/stocktake/connector/ssis"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/internal/testkit/rig"
	"github.com/stocktake/stocktake/internal/testkit/testfiles"
)

func copyOfTestdata(t *testing.T) string {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS("testdata")))
	return dir
}

func content(t testing.TB, path ...string) string {
	text, err := os.ReadFile(filepath.Join(path...))
	require.NoError(t, err)
	return string(text)
}

func TestContract(t *testing.T) {
	dir := copyOfTestdata(t)
	var faults []connectortest.Fault
	for _, name := range []string{"Warehouse/LoadSales.dtsx", "Warehouse/DW.conmgr", "Warehouse/Project.params",
		"Legacy/Export.dtsx"} {
		whole := content(t, dir, name)
		for damage, text := range map[string]string{"cut": whole[:len(whole)/2], "empty": "", "other": "<html/>"} {
			faults = append(faults, connectortest.Fault{Name: damage + " " + name, Inject: func(t *testing.T) {
				testfiles.Write(t, dir, map[string]string{name: text})
				t.Cleanup(func() { testfiles.Write(t, dir, map[string]string{name: whole}) })
			}})
		}
	}
	connectortest.Run(t, connectortest.Subject{
		Connector: ssis.Connector{}, URL: "ssis:" + dir, BadURLs: []string{"ssis:", "ssis:x?skip=[", "ssis:x?host=db"},
		Faults: faults,
	})
}

func archive(t *testing.T, files map[string]string) string {
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	for name, text := range files {
		entry, err := w.Create(name)
		require.NoError(t, err)
		_, err = entry.Write([]byte(text))
		require.NoError(t, err)
	}
	require.NoError(t, w.Close())
	return b.String()
}

func builtProject(t *testing.T) string {
	return archive(t, map[string]string{
		"Load%20Sales.dtsx": content(t, "testdata/Warehouse/LoadSales.dtsx"), "@Project.manifest": "<Project/>",
		"DW.conmgr": content(
			t,
			"testdata/Warehouse/DW.conmgr",
		), "Project.params": content(t, "testdata/Warehouse/Project.params"),
	})
}

func TestContractOfOneFile(t *testing.T) {
	built := filepath.Join(testfiles.Write(t, t.TempDir(), map[string]string{"W.ispac": builtProject(t)}), "W.ispac")
	for _, path := range []string{"testdata/Legacy/Export.dtsx", built} {
		url := func(path string) string { return "ssis:" + path }
		connectortest.Run(t, connectortest.Subject{
			Connector: ssis.Connector{}, URL: url(path), BadURLs: []string{"ssis:"},
			File: &connectortest.File{Path: path, URL: url},
		})
	}
}

func jobs(s *catalog.Snapshot) (places []string) {
	for item := range s.Items(nil) {
		if item.Kind == catalog.KindJob {
			places = append(places, strings.Join(item.Place[1:], "/"))
		}
	}
	return places
}

func TestAPackageOf2008(t *testing.T) {
	snapshot := read(t, "testdata")
	assert.Subset(t, facts(snapshot), []string{"call LoadSales", `Sales.Amount = D:\out\sales_*.csv.Total`})
	assert.Empty(t, snapshot.Warnings())
	var tasks []string
	for item := range snapshot.Items([]string{"packages", "Legacy", "Export"}) {
		tasks = append(
			tasks,
			fmt.Sprint(item.Attributes.Get("task"), " ", item.Attributes.Get("disabled"), len(item.References)),
		)
	}
	assert.Subset(t, tasks, []string{"ExecutePackageTask 1", "ExecuteSQLTask true0", "Pipeline 3"})
}

func TestWhatAPathNames(t *testing.T) {
	dir := copyOfTestdata(t)
	testfiles.Write(t, dir, map[string]string{
		"Warehouse/W.dtproj": "<Project/>", "Warehouse/Other.DTSX": pack("O"), "Warehouse/Other/In.dtsx": pack("I"),
		"Warehouse/obj/Development/Other.dtsx": pack("O"), "Warehouse/bin/W.ispac": builtProject(t),
	})
	load := []string{"LoadSales", "LoadSales/Empty", "LoadSales/Load"}
	for path, want := range map[string][]string{
		"Warehouse":                append(load[:3:3], "Other.DTSX", "Other/In"),
		"Warehouse?skip=Other*":    load,
		"Warehouse/W.dtproj":       append(load[:3:3], "Other"),
		"Warehouse/LoadSales.dtsx": load,
		"Warehouse/bin/W.ispac":    {"W/Load Sales", "W/Load Sales/Empty", "W/Load Sales/Load"},
	} {
		snapshot := read(t, filepath.Join(dir, path))
		assert.ElementsMatch(t, want, jobs(snapshot), path)
		assert.Equal(t, "dw.example.com", references(snapshot)[0].To.Connection.Host, path)
	}
	for path, want := range map[string]string{"nowhere": "check the path", "Warehouse/DW.conmgr": "is no package",
		"?skip=*": "holds no package"} {
		config, err := ssis.Connector{}.Parse("ssis:" + dir + "/" + path)
		require.NoError(t, err)
		_, err = ssis.Connector{}.Open(t.Context(), config)
		assert.ErrorContains(t, err, want)
	}
}

func TestEncodings(t *testing.T) {
	declared := func(encoding string) string {
		return strings.Replace(pack("P", sqlTask("Größe", "")), "?>", ` encoding="`+encoding+`"?>`, 1)
	}
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(declared("UTF-16"))
	require.NoError(t, err)
	latin, err := charmap.ISO8859_1.NewEncoder().String(declared("ISO-8859-1"))
	require.NoError(t, err)
	for _, text := range []string{wide, latin, declared("utf-16"), "\ufeff" + declared("ISO-8859-1")} {
		assert.Equal(t, []string{"P", "P/Größe"}, jobs(readPackage(t, text)))
	}
}

func TestABadFileIsRefusedWithItsPlace(t *testing.T) {
	for text, want := range map[string]string{
		"<a>\n<b></a>":                "P.dtsx:2:8: the XML is not well formed",
		`<a b="x&hunter2"/>`:          "P.dtsx:1:16: the XML is not well formed (an & starts no known entity)",
		strings.Repeat("<a>", 999):    "P.dtsx:1:772: elements are nested over the limit of 256 deep",
		"":                            "P.dtsx:1:1: the file holds no XML",
		"<html/>":                     "P.dtsx:1: <html> does not start an SSIS package",
		"<EncryptedData/>":            "P.dtsx is encrypted",
		pack("P", "<EncryptedData/>"): "P.dtsx is encrypted",
		`<!DOCTYPE a [<!ENTITY e "x">]><a>&e;</a>`:      "an & starts no known entity",
		`<?xml version="1.0" encoding="EBCDIC-9"?><a/>`: "that encoding is not known",
	} {
		gaps := readPackage(t, text).Coverage().Gaps()
		require.Len(t, gaps, 1, text)
		assert.Contains(t, gaps[0].Reason, want)
	}
	dir := testfiles.Write(t, t.TempDir(), map[string]string{"P.dtsx": ""})
	require.NoError(t, os.Truncate(filepath.Join(dir, "P.dtsx"), 300<<20))
	assert.Contains(t, read(t, dir).Coverage().Gaps()[0].Reason, "P.dtsx: the file is over the limit of 256 MB")
}

func synced(t *testing.T, dir string) *rig.Rig {
	r := rig.New(t, nil, harvest.Options{Connectors: []connector.Connector{ssis.Connector{}}})
	r.Put(harvest.Spec{Code: "etl", URL: "ssis:" + dir})
	require.Equal(t, harvest.Succeeded, r.Sync("etl").State)
	return r
}

func TestOnlyWhatWasReadIsJudged(t *testing.T) {
	const export, file = "etl.packages.Legacy.Export", `etl.files."D:\out\sales_*.csv"`
	dir := copyOfTestdata(t)
	r := synced(t, dir)
	links := r.Links("etl")

	testfiles.Write(t, dir, map[string]string{"Legacy/Export.dtsx": "<<<<<<< HEAD", "Warehouse/DW.conmgr": ""})
	assert.Equal(t, harvest.Partial, r.Sync("etl").State)
	assert.Equal(t, links, r.Links("etl"))
	for _, key := range []string{export, export + ".Write", file} {
		assert.Equal(t, catalog.Present, r.Status(key))
	}

	testfiles.Write(t, dir, map[string]string{"Warehouse/DW.conmgr": content(t, "testdata/Warehouse/DW.conmgr")})
	require.NoError(t, os.Remove(filepath.Join(dir, "Legacy/Export.dtsx")))
	assert.Equal(t, harvest.Succeeded, r.Sync("etl").State)
	for _, key := range []string{export, export + ".Write", file} {
		assert.Equal(t, catalog.Missing, r.Status(key))
	}
}

func TestWhatPeopleWroteFollowsOnlyIDsThatProveARename(t *testing.T) {
	saved := func(version string) string {
		return strings.Replace(
			pack("Same", sqlTask("T", copyAToB)),
			"DTS:DTSID",
			`DTS:VersionGUID="{`+version+`}" DTS:DTSID`,
			1,
		)
	}
	type files = map[string]string
	for name, c := range map[string]struct {
		syncs []files
		want  string
	}{
		"renamed and moved": {[]files{{"A": saved("1")}, {"sub/B": saved("2")}}, "sub.B"},
		"copied":            {[]files{{"A": saved("1")}, {"A": saved("1"), "B": saved("2")}}, "A"},
		"copied, then deleted": {[]files{{"A": saved("1")}, {"A": saved("1"), "B": saved("2")}, {"B": saved("2")}},
			"A"},
		"cloned, then deleted": {[]files{{"A": saved("1")}, {"A": saved("1"), "B": saved("1")}, {"B": saved("1")}},
			"A"},
		"replaced by two copies": {[]files{{"A": saved("1")}, {"B": saved("2"), "C": saved("3")}}, "A"},
		"deleted as a copy comes": {
			[]files{{"A": saved("1"), "B": saved("2")}, {"B": saved("2"), "C": saved("3")}}, "A",
		},
		"moved beside its copy": {[]files{{"A": saved("1"), "B": saved("2")},
			{"C": saved("1"), "B": saved("2")}}, "C"},
		"unreadable as a copy comes": {[]files{{"A": saved("1")}, {"A": "", "B": saved("2")}}, "A"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			var r *rig.Rig
			var written []catalog.ID
			for _, state := range c.syncs {
				require.NoError(t, os.RemoveAll(dir))
				for name, text := range state {
					testfiles.Write(t, dir, files{name + ".dtsx": text})
				}
				if r != nil {
					r.Sync("etl")
					continue
				}
				r = synced(t, dir)
				written = []catalog.ID{r.Tag("etl.packages.A", "mine").ID, r.Tag("etl.packages.A.T", "mine").ID}
			}
			for i, want := range []string{c.want, c.want + ".T"} {
				asset, err := r.Catalog.GetByID(t.Context(), written[i])
				require.NoError(t, err)
				assert.Equal(t, "etl.packages."+want, asset.Key.String())
			}
		})
	}
}

func FuzzPackage(f *testing.F) {
	f.Add(content(f, "testdata/Legacy/Export.dtsx"), `"a" + RIGHT(@V, 2)`)
	f.Add(
		oldPack(
			"P",
			flow("F", source("a", "SELECT x, y FROM dbo.f(1)", "x", "y"), lookup("DB", "0"), target("o", "t", "t.v>v")),
		),
		`(DT_I4)"1" > 2 ? SUBSTRING("\x0041", -1, 9) : REPLACE(@[User::V], "a", "b")`,
	)
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, text, code string) {
		command := target("c", "t", "t.v>Param_0").as("Microsoft.OLEDBCommand", "DB", props{"SqlCommand": code})
		snapshot := read(t, testfiles.Write(t, dir, map[string]string{
			"A.dtsx": text,
			"B.dtsx": pack(
				"B",
				variable("V", "abc"),
				task("SQL", "T", expression("SqlStatementSource", code)+sqlData("", "", "")),
				flow("F", source("a", code, "x"), derive("t", "a", code, "a.x"), command),
			),
		}))
		for _, name := range []string{"A", "B"} {
			_, failed := snapshot.Coverage().Gap([]string{"packages", name})
			assert.True(t, failed || snapshot.Root().Child("packages").Child(name) != nil, "%s looks gone", name)
		}
	})
}

func BenchmarkOpen(b *testing.B) {
	const packages, width, steps = 200, 50, 10
	var names, mapped []string
	for i := range width {
		names, mapped = append(names, fmt.Sprint("c", i)), append(mapped, fmt.Sprintf("a.c%d>c%[1]d", i))
	}
	parts := []part{source("a", "", names...)}
	for i := range steps {
		parts = append(parts, derive(fmt.Sprint("d", i), parts[i].name, "#«a.c0» + #«a.c1»", "a.c0", "a.c1"))
	}
	dir, size := b.TempDir(), 0
	for i := range packages {
		text := pack(
			fmt.Sprint(i),
			flow("F", append(parts, target(fmt.Sprint("o", i), parts[steps].name, mapped...))...),
		)
		testfiles.Write(b, dir, map[string]string{fmt.Sprint(i, ".dtsx"): text})
		size += len(text)
	}
	b.SetBytes(int64(size))
	for b.Loop() {
		read(b, dir)
	}
}
