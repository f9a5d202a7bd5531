package powercenter_test

import (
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
	"github.com/stocktake/stocktake/connector/powercenter"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/internal/testkit/publicdata"
	"github.com/stocktake/stocktake/internal/testkit/rig"
	"github.com/stocktake/stocktake/internal/testkit/testfiles"
)

// copying is a mapping m from S.A to a column of T, with the definitions that it needs.
func copying(column string) string {
	return sourceTable("S", "A") + targetTable("T", "X Y") + mapping("m", reads("S", "A"), writes("T"), wire("sq.A>tgt."+column))
}

func TestContract(t *testing.T) {
	other := exportOn("03/01/2024", folder("G", copying("Y"), workflow("wf", session("s", "m"))))
	whole := strings.TrimSpace(exportOf(copying("X"), workflow("wf", "DESCRIPTION=nightly",
		session("s", "m", connects("tgt", "", "SUBTYPE=File Writer", attribute("Output filename", "t.out"))))))
	dir := testfiles.Write(t, t.TempDir(), map[string]string{"a": whole, "b.xml": other})
	connectortest.Run(t, connectortest.Subject{
		Connector: powercenter.Connector{},
		URL:       "powercenter:" + dir,
		BadURLs:   []string{"powercenter:", "powercenter:x?schemas=ERP", "powercenter:x?skip=[", "powercenter:x?parameters=Pwd:1"},
		File: &connectortest.File{Path: filepath.Join(dir, "a"), URL: func(path string) string {
			require.NoError(t, os.WriteFile(filepath.Join(filepath.Dir(path), "b.xml"), []byte(other), 0o666))
			return "powercenter:" + filepath.Dir(path)
		}},
	})
}

func TestTheLaterExportCounts(t *testing.T) {
	on := func(day, column string) string {
		return exportOn(day, folder("F", copying(column), workflow("wf", session("s", "m"))))
	}
	s := capture(t, testfiles.Write(t, t.TempDir(), map[string]string{"a.xml": on("01/02/2025", "X"), "b.xml": on("12/31/2024", "Y")}))
	assert.Equal(t, []string{"ERP:S.A = DWH:T.X"}, links(s))
	assert.Equal(t, []string{"b.xml and a.xml differ in mapping m; the later export, a.xml, is used"}, s.Warnings())

	s = capture(t, testfiles.Write(t, t.TempDir(), map[string]string{"a.xml": on("01/02/2025", "X"), "b.xml": on("01/02/2025", "Y")}))
	assert.Equal(t, []string{"ERP:S.A = DWH:T.Y"}, links(s), "at the same time, the later path")

	s = capture(t, testfiles.Write(t, t.TempDir(), map[string]string{"a.xml": on("01/02/2025", "X"), "b.xml": on("01/03/2025", "X")}))
	assert.Empty(t, s.Warnings(), "exports that agree")
}

func TestAFileThatCannotBeReadMakesNothingLookGone(t *testing.T) {
	first := exportOf(copying("X"), workflow("wf", session("s", "m")))
	dir := testfiles.Write(t, t.TempDir(), map[string]string{
		"first": first, "second": exportOn("03/01/2024", folder("G", copying("Y"))), "LICENSE": "Free.", "pom.xml": "<project/>",
	})
	r := rig.New(t, nil, harvest.Options{Connectors: []connector.Connector{powercenter.Connector{}}})
	r.Put(harvest.Spec{Code: "pc", URL: "powercenter:" + dir, OnMissing: catalog.Delete})
	require.Equal(t, harvest.Succeeded, r.Sync("pc").State)
	const job = "pc.REP.F.workflows.wf.s"
	linked := r.Links(job)
	require.NotEmpty(t, linked)

	for _, damaged := range []string{"", first[:len(first)/2], strings.Repeat("\x00", 9000), strings.Replace(first, `NAME ="wf"`, "", 1)} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, "first"), []byte(damaged), 0o666))
		assert.Equal(t, harvest.Partial, r.Sync("pc").State)
		assert.Equal(t, catalog.Present, r.Status(job))
		assert.Equal(t, linked, r.Links(job))
	}
	require.NoError(t, os.Remove(filepath.Join(dir, "first")))
	assert.Equal(t, harvest.Succeeded, r.Sync("pc").State)
	assert.NotEqual(t, catalog.Present, r.Status(job))
}

func TestARenamedFolderKeepsWhatPeopleWrote(t *testing.T) {
	named := func(name string) string { return exportOn("03/01/2024", folder(name, "UUID=1-2-3", copying("X"))) }
	dir := testfiles.Write(t, t.TempDir(), map[string]string{"e.xml": named("F")})
	r := rig.New(t, nil, harvest.Options{Connectors: []connector.Connector{powercenter.Connector{}}})
	r.Put(harvest.Spec{Code: "pc", URL: "powercenter:" + dir})
	r.Sync("pc")
	tagged := r.Tag("pc.REP.F.mappings.m", "core")
	require.NoError(t, os.WriteFile(filepath.Join(dir, "e.xml"), []byte(named("G")), 0o666))
	r.Sync("pc")
	assert.Equal(t, tagged.ID, r.Get("pc.REP.G.mappings.m").ID)
}

func TestIdentifyCountsTheFiles(t *testing.T) {
	config, err := powercenter.Connector{}.Parse("powercenter:" + testfiles.Write(t, t.TempDir(), map[string]string{"a": exportOf(), "b": exportOf(), "c": "<"}))
	require.NoError(t, err)
	s, err := powercenter.Connector{}.Open(t.Context(), config)
	require.NoError(t, err)
	facts, err := s.(connector.Identifier).Identify(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []connector.Fact{{Name: "exports", Got: "2"}, {Name: "folders", Got: "1"}, {Name: "unreadable files", Got: "1"}}, facts)
}

func TestRefusals(t *testing.T) {
	for want, text := range map[string]string{
		"e.xml:2:":                    "<POWERMART>\n<REPOSITORY></POWERMART>",
		"nested over the limit":       "<POWERMART>" + strings.Repeat("<a>", 300),
		"e.xml:2: this REPOSITORY":    "<POWERMART>\n<REPOSITORY/></POWERMART>",
		"an & starts no known entity": `<!DOCTYPE p [<!ENTITY a "b">]><POWERMART x="&a;"/>`,
		"holds no PowerCenter export": "<project/>",
	} {
		_, err := tryCapture(t, testfiles.Write(t, t.TempDir(), map[string]string{"e.xml": text}))
		assert.ErrorContains(t, err, want)
	}
}

func TestExportsThatAreTooLargeTogetherAreRefusedUnread(t *testing.T) {
	dir := t.TempDir()
	for i := range 5 {
		path := filepath.Join(dir, fmt.Sprint(i, ".xml"))
		require.NoError(t, os.WriteFile(path, nil, 0o666))
		require.NoError(t, os.Truncate(path, 250<<20))
	}
	_, err := tryCapture(t, dir)
	assert.ErrorContains(t, err, "the exports together are over the limit of 1024 MB")
}

func TestMappletsThatDoubleAtEachLevelAreRefused(t *testing.T) {
	mapplets := el("MAPPLET", "NAME=m0", step("Expression", "e", through(strings.Repeat("p ", 100))))
	for i := range 18 {
		inner := fmt.Sprint("m", i)
		mapplets += el("MAPPLET", fmt.Sprint("NAME=m", i+1), instance("Mapplet", "a", inner), instance("Mapplet", "b", inner))
	}
	s := capture(t, testfiles.Write(t, t.TempDir(), map[string]string{"e": exportOf(mapplets, mapping("m", instance("Mapplet", "a", "m18")))}))
	assert.Contains(t, strings.Join(s.Warnings(), ""), "over the limit of 1000000 ports")
	assert.False(t, item(t, s, "REP.F.mappings.m").ReferencesListed)
}

func TestEncodings(t *testing.T) {
	text := exportOf(copying("X"), workflow("wf", "DESCRIPTION=Größe"))
	latin, err := charmap.ISO8859_1.NewEncoder().String(`<?xml version="1.0" encoding="ISO-8859-1"?>` + text)
	require.NoError(t, err)
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	require.NoError(t, err)
	for _, saved := range []string{latin, wide, "\ufeff" + text} {
		s := capture(t, testfiles.Write(t, t.TempDir(), map[string]string{"export.txt": saved}))
		assert.Equal(t, "Größe", item(t, s, "REP.F.workflows.wf").Attributes.Get(catalog.AttrDescription))
	}
}

func TestNoPasswordIsKept(t *testing.T) {
	const password = "tiger4ever"
	s := capture(t, testfiles.Write(t, t.TempDir(), map[string]string{
		"e": exportOf(sourceTable("S", "A"), targetTable("T", "X"),
			mapping("m", reads("S", "A", property("Pre SQL", "CONNECT ( scott "+password+" '")), writes("T"),
				step("Expression", "e", through("A"), output("o", "AES_ENCRYPT(A, '"+password)), wire("sq.A>e.A e.A>tgt.X")),
			workflow("wf", "DESCRIPTION=ftp://etl:"+password+"@files", attribute("Parameter Filename", "p.txt"),
				el("TASK", "NAME=c", "TYPE=Command", el("VALUEPAIR", "NAME=1", "VALUE=sqlplus scott/"+password)), taskInstance("Command", "c"),
				session("s", "m", overrides("tgt", attribute("Table Name Prefix", "$$DbPassword")), connects("sq", "$DBConnection1")))),
		"p.txt": "[Global]\n$$DbPassword=" + password + "\n$DBConnection1=scott/" + password + "@orcl",
	}))
	var saved bytes.Buffer
	_, err := s.WriteTo(&saved)
	require.NoError(t, err)
	require.NotEmpty(t, links(s))
	require.NotEmpty(t, s.Warnings())
	assert.NotContains(t, strings.ToLower(saved.String()+strings.Join(s.Warnings(), "")), password)
}

func TestVersionFollowsParameterFiles(t *testing.T) {
	dir := testfiles.Write(t, t.TempDir(), map[string]string{"e": exportOf(), "p.txt": "[Global]"})
	config, err := powercenter.Connector{}.Parse("powercenter:" + dir)
	require.NoError(t, err)
	version := func() string {
		v, err := powercenter.Connector{}.Version(t.Context(), config)
		require.NoError(t, err)
		return v
	}
	before := version()
	assert.Equal(t, before, version())
	require.NoError(t, os.WriteFile(filepath.Join(dir, "p.txt"), []byte("[Global]\n$$a=1"), 0o666))
	assert.NotEqual(t, before, version())
}

func TestPublicExports(t *testing.T) {
	dir := publicdata.Path(t, "etl", "powercenter")
	require.NoError(t, filepath.WalkDir(dir, func(path string, entry os.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			s := capture(t, path)
			assert.Empty(t, s.Warnings(), path)
			assert.NotEmpty(t, links(s), path)
		}
		return err
	}))
	assert.Empty(t, capture(t, dir).Coverage().Gaps())
}

func FuzzExport(f *testing.F) {
	f.Add(exportOf(copying("X"), workflow("wf", session("s", "m"))), "IIF(A, :LKP.l(A), $$v)", "SELECT a FROM $$s.t {x}")
	f.Add(exportOf(mapplet("p", wire("in.v>out.v")), mapping("m", instance("Mapplet", "a", "p"), wire("a.v1>a.v"))),
		"SETVARIABLE($$v, :SP.p(A, PROC_RESULT))", "UPDATE t SET x = :TU.X")
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, export, expression, sql string) {
		built := exportOn("01/01/2020", folder("G", sourceTable("S", "A"), targetTable("T", "X"), mapping("m",
			reads("S", "A", property("Source Filter", sql), property("Pre SQL", sql)), writes("T", property("Update Override", sql)),
			step("Expression", "e", through("A"), output("o", expression)), wire("sq.A>e.A e.o>tgt.X"),
			lookup("l", ports("LOOKUP/RETURN", "R"), property("Lookup Sql Override", sql)),
			step("Stored Procedure", "p", ports("INPUT", "i"), ports("OUTPUT", "o"), property("Stored Procedure Name", sql)))))
		for name, text := range map[string]string{"a.xml": export, "b.xml": built, "c.prm": sql} {
			require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666))
		}
		s, err := tryCapture(t, dir)
		if err != nil {
			return
		}
		again := capture(t, dir)
		assert.Equal(t, links(s), links(again))
		assert.Equal(t, s.Warnings(), again.Warnings())
	})
}

func BenchmarkRead(b *testing.B) {
	files := map[string]string{}
	for i := range 1000 {
		var fields, wires string
		for c := range 30 {
			fields += fmt.Sprint(" C", c)
			wires += fmt.Sprintf(" sq.C%d>e.C%[1]d e.C%[1]d>tgt.C%[1]d", c)
		}
		name := fmt.Sprint("n", i)
		files[name] = exportOf(sourceTable(name, fields), targetTable(name, fields),
			mapping(name, reads(name, fields, property("Source Filter", "C1 > 0")), step("Expression", "e", through(fields)), writes(name), wire(wires)),
			workflow(name, session("s", name)))
	}
	dir := testfiles.Write(b, b.TempDir(), files)
	for b.Loop() {
		capture(b, dir)
	}
}
