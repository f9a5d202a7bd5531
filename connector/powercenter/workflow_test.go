package powercenter_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/internal/testkit/testfiles"
)

func TestJobs(t *testing.T) {
	reusable := el("SESSION", "NAME=s", "MAPPINGNAME=m", connects("sq", "ERP"), connects("tgt", "DWH"))
	s := capture(t, testfiles.Write(t, t.TempDir(), map[string]string{"e": exportOf(copying("X"), reusable, mapping("idle"),
		el("WORKLET", "NAME=wl", taskInstance("Session", "s", "REUSABLE=YES", connects("tgt", "MART"))),
		el("WORKLET", "NAME=loop", taskInstance("Worklet", "loop", "REUSABLE=YES")),
		workflow("wf", taskInstance("Start", "Start"), taskInstance("Session", "s", "REUSABLE=YES"), taskInstance("Worklet", "wl", "REUSABLE=YES"),
			taskInstance("Session", "absent"), session("lost", "nowhere")),
		workflow("off", "ISENABLED=NO", session("s", "m")))}))
	var jobs []string
	for item := range s.Items(nil) {
		if item.Kind == catalog.KindJob {
			jobs = append(jobs, fmt.Sprint(item.Place[2:], " ", item.ReferencesListed))
		}
	}
	assert.ElementsMatch(t, []string{
		"mappings.idle true", "mappings.m true", "workflows.off true", "workflows.off.s true", "workflows.wf true", "workflows.wf.absent false",
		"workflows.wf.lost false", "workflows.wf.s true", "workflows.wf.wl true", "workflows.wf.wl.s true", "worklets.loop false",
	}, jobs)
	assert.Equal(t, []string{"ERP:S.A = DWH:T.X"}, links(s, "REP", "F", "workflows", "wf", "s"))
	assert.Equal(t, []string{"ERP:S.A = MART:T.X"}, links(s, "REP", "F", "workflows", "wf", "wl"))
	assert.Len(t, links(s), 2, "neither the mapping nor what is disabled has links")
	assert.Contains(t, item(t, s, "REP.F.workflows.wf.s").References,
		catalog.Reference{To: catalog.Name{Path: []string{"REP", "F", "mappings", "m"}}, Relation: catalog.Calls})
	assert.Len(t, s.Warnings(), 3)
}

func TestAMappingThatNoSessionRuns(t *testing.T) {
	dir := testfiles.Write(t, t.TempDir(), map[string]string{"e": exportOf(copying("X"))})
	assert.Equal(t, []string{"DEV:S.A = F.m.$Target:T.X"}, links(capture(t, dir)))
	assert.Equal(t, []string{"ERP:S.A = DWH:MART.T.X"}, links(capture(t, dir+"?parameters=Source:ERP,$Target:DWH&schemas=dwh:mart")))
}

func TestShortcutsReachOtherFilesAndFolders(t *testing.T) {
	shortcut := func(kind, name, to string) string {
		return el("SHORTCUT", "NAME="+name, "OBJECTTYPE="+kind, "REFOBJECTNAME="+to, "DBDNAME=DEV", "REFERENCEDDBD=DEV",
			"FOLDERNAME=SHARED", "REPOSITORYNAME=ELSEWHERE", "REFERENCETYPE=LOCAL")
	}
	s := capture(t, testfiles.Write(t, t.TempDir(), map[string]string{
		"shared": exportOn("01/01/2024", folder("SHARED", sourceTable("S", "A", "OWNERNAME=fin"), targetTable("T", "X"),
			el("TRANSFORMATION", "NAME=same", "TYPE=Expression", through("v")),
			mapplet("p", instance("Expression", "e", "same", "REUSABLE=YES"), wire("in.v>e.v e.v>out.v")))),
		"own": exportOf(shortcut("SOURCE", "sc_s", "S"), shortcut("TARGET", "sc_t", "T"), shortcut("MAPPLET", "sc_p", "p"),
			mapping("m", reads("sc_s", "A"), writes("sc_t"), instance("Mapplet", "p", "sc_p"), wire("sq.A>p.v p.v1>tgt.X")),
			workflow("wf", session("s", "m"))),
	}))
	assert.Equal(t, []string{"ERP:FIN.S.A = DWH:T.X"}, links(s))
	assert.Empty(t, s.Warnings())
}

func TestATargetTakesTheOwnerOfTheSourceThatReadsIt(t *testing.T) {
	staged := func(owner string) string {
		return sourceTable("T", "X", "OWNERNAME="+owner) + targetTable("U", "X") + mapping("on", reads("T", "X"), writes("U"), wire("sq.X>tgt.X")) +
			workflow("next", session("s", "on", connects("sq", "DWH")))
	}
	files := map[string]string{"e": exportOf(copying("X"), workflow("wf", session("s", "m")), staged("STG"))}
	assert.Equal(t, []string{"DWH:STG.T.X = DWH:U.X", "ERP:S.A = DWH:STG.T.X"}, links(capture(t, testfiles.Write(t, t.TempDir(), files))))
	assert.Contains(t, links(capture(t, testfiles.Write(t, t.TempDir(), files)+"?schemas=DWH:live")), "ERP:S.A = DWH:LIVE.T.X")

	files["g"] = exportOn("01/01/2024", folder("G", staged("OTHER")))
	assert.Contains(t, links(capture(t, testfiles.Write(t, t.TempDir(), files))), "ERP:S.A = DWH:T.X", "where sources disagree there is no owner")
}

func TestParameterFiles(t *testing.T) {
	export := func(named string) string {
		return exportOf(copying("X"), workflow("wf", "SERVERNAME=IS", attribute("Parameter Filename", named),
			el("WORKLET", "NAME=wl", session("s", "m", connects("tgt", "$DBConnection_T"))), taskInstance("Worklet", "wl")))
	}
	target := func(files map[string]string, settings string) string {
		_, to, _ := strings.Cut(links(capture(t, testfiles.Write(t, t.TempDir(), files)+settings))[0], " = ")
		return strings.TrimSuffix(to, ":T.X")
	}
	text := "[F.WF:wf.ST:other]\r\n$DBConnection_T=WRONG\r\n"
	for i, heading := range []string{"Global", "Service:IS", "f.wf:WF", "F.WF:wf.WT:wl", "s", "F.s", "F.WF:wf.WT:wl.ST:s"} {
		text += fmt.Sprintf("[%s]\r\n; a comment\r\n$dbconnection_t=C%d\r\n$DBConnection_T=SECOND\r\n", heading, i)
		assert.Equal(t, fmt.Sprint("C", i), target(map[string]string{"e": export(`$PMRootDir\P.txt`), "p.txt": text}, ""))
	}
	value := func(name string) string { return "[F.WF:wf]\n$DBConnection_T=" + name }
	two := map[string]string{"e": export("/etl/prod/p.prm"), "dev/p.prm": value("DEV"), "prod/p.prm": value("PROD")}
	assert.Equal(t, "PROD", target(two, ""))
	assert.Equal(t, "MINE", target(two, "?parameters=DBConnection_T:MINE"))
	emptied := capture(t, testfiles.Write(t, t.TempDir(), map[string]string{"e": export("p.prm"), "p.prm": ""}))
	assert.False(t, item(t, emptied, "REP.F.workflows.wf.wl.s").ReferencesListed, "an emptied file retires no link")
	two["e"] = export("")
	assert.Equal(t, "$DBConnection_T", target(two, ""), "two files have a section for it")
	assert.Equal(t, "DEV", target(two, "?skip=prod"))
}

// prefixed is a session that writes the table T of the schema $$Schema.
func prefixed(parts ...string) string {
	return session("s", "m", append(parts, overrides("tgt", attribute("Table Name Prefix", "$$Schema")))...)
}

func TestEachConcurrentRunHasItsParameterFile(t *testing.T) {
	s := capture(t, testfiles.Write(t, t.TempDir(), map[string]string{
		"e": exportOf(copying("X"), workflow("wf", prefixed(), attribute("Parameter Filename", "usual.prm"),
			el("CONWFRUNINFO", "CONWFPARAMFILE=/etl/eu.prm"), el("CONWFRUNINFO", "CONWFPARAMFILE=/etl/us.prm"))),
		"usual.prm": "[Global]\n$$Schema=DEV", "eu.prm": "[Global]\n$$Schema=EU", "us.prm": "[Global]\n$$Schema=US",
	}))
	assert.Equal(t, []string{"ERP:S.A = DWH:EU.T.X", "ERP:S.A = DWH:US.T.X"}, links(s))
	assert.True(t, item(t, s, "REP.F.workflows.wf.s").ReferencesListed)
}

func TestAWorkflowMayAskForItsSessionsParameterFiles(t *testing.T) {
	for merge, want := range map[string]string{"FALSE": "ERP:S.A = DWH:WF.T.X", "TRUE": "ERP:S.A = DWH:OWN.T.X"} {
		assert.Equal(t, []string{want}, links(capture(t, testfiles.Write(t, t.TempDir(), map[string]string{
			"e": exportOf(copying("X"), workflow("wf", attribute("Parameter Filename", "wf.prm"),
				prefixed(attribute("Parameter Filename", "s.prm")))),
			"wf.prm": "[F.WF:wf]\n$$Schema=WF\n$PMMergeSessParamFile=" + merge, "s.prm": "[F.s]\n$$Schema=OWN",
		}))))
	}
}

func TestEachUseOfAWorkletHasItsOwnValues(t *testing.T) {
	variable := func(name, value string) string { return el("WORKFLOWVARIABLE", "NAME="+name, "DEFAULTVALUE="+value) }
	handed := func(from string) string {
		return el("VALUEPAIR", "NAME=$$Schema", "VALUE="+from, "REVERSEASSIGNMENT=NO")
	}
	for want, use := range map[string]string{
		"DEV": "", "OWN": variable("$$Schema", "OWN"), "LIVE": handed("$$Outer"), "$$SCHEMA": handed("$$Unknown"),
	} {
		s := capture(t, testfiles.Write(t, t.TempDir(), map[string]string{"e": exportOf(copying("X"),
			el("WORKLET", "NAME=wl", variable("$$Schema", "DEV"), prefixed()),
			workflow("wf", variable("$$Outer", "LIVE"), taskInstance("Worklet", "wl", "REUSABLE=YES", use)))}))
		assert.Equal(t, []string{"ERP:S.A = DWH:" + want + ".T.X"}, links(s))
	}
}

func TestAPartOfAMappingReplacesNoReusableObject(t *testing.T) {
	named := func(from string, more ...string) string {
		return el("TRANSFORMATION", append(more, "NAME=e", "TYPE=Expression", through("A B"), output("o", from))...)
	}
	s := capture(t, testfiles.Write(t, t.TempDir(), map[string]string{
		"whole": exportOf(el("FOLDERVERSION", sourceTable("S", "A B"), targetTable("T", "X"), named("A"),
			mapping("m", reads("S", "A B"), writes("T"), instance("Expression", "e", "e", "REUSABLE=YES"),
				wire("sq.A>e.A sq.B>e.B e.o>tgt.X"))), workflow("wf", session("s", "m"))),
		"part": exportOn("01/01/2025", folder("F", named("B", "PARENT=other", "PARENT_TYPE=MAPPING"))),
	}))
	assert.Equal(t, []string{"ERP:S.A = DWH:T.X"}, links(s))
	assert.Empty(t, s.Warnings())
}

func TestAProcedureWithNoNameHasThatOfItsTransformation(t *testing.T) {
	play(t, []scene{{
		mapping: reads("S", "A") + writes("T") + wire("sq.A>price.i price.o>tgt.X") + step("Stored Procedure", "price",
			ports("INPUT", "i"), ports("OUTPUT", "o"), property("Connection Information", "$Source")),
		want: "ERP:S.A > DWH:T.X; ERP:PRICE.O > DWH:T.X",
	}})
}

func TestVariablesCarryColumnsFromSessionToSession(t *testing.T) {
	hands := func(when, to, from string) string {
		return el("SESSIONCOMPONENT", "TYPE="+when+" variable assignment", el("VALUEPAIR", "NAME="+to, "VALUE="+from))
	}
	export := func(link string) string {
		from, to, _ := strings.Cut(link, ">")
		return exportOf(sourceTable("S", "A"), sourceTable("DAYS", "D"), targetTable("T", "X"),
			mapping("get", reads("DAYS", "D"), step("Expression", "e", through("D"), output("o", "SETVARIABLE($$Day, D)")), wire("sq.D>e.D")),
			mapping("put", reads("S", "A"), step("Expression", "e", through("A"), output("o", "$$When")), writes("T"), wire("sq.A>e.A e.o>tgt.X")),
			workflow("wf", session("put", "put", hands("Pre-session", "$$When", "$$Wf")),
				session("get", "get", hands("Post-session success", "$$Wf", "$$Day")), el("WORKFLOWLINK", "FROMTASK="+from, "TOTASK="+to)))
	}
	assert.Equal(t, []string{"ERP:DAYS.D > DWH:T.X", "ERP:S > DWH:T"}, links(capture(t, testfiles.Write(t, t.TempDir(), map[string]string{"e": export("get>put")}))))
	assert.Equal(t, []string{"ERP:S > DWH:T"}, links(capture(t, testfiles.Write(t, t.TempDir(), map[string]string{"e": export("put>get")}))))
}

// Whatever the order of the elements, and whether a step is in a mapplet, a column comes from just those that a
// plain model of the steps gives.
func TestChainsOfExpressions(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		parts, mapplets := []string{reads("S", "A B C"), writes("T")}, ""
		names := []string{"A", "B", "C"}
		origins, last := [][]string{{"A"}, {"B"}, {"C"}}, []string{"sq.A", "sq.B", "sq.C"}
		for i := range rapid.IntRange(1, 4).Draw(rt, "steps") {
			name, next := fmt.Sprint("e", i), make([][]string, 3)
			fields := []string{ports("INPUT", "A B C")}
			for o := range next {
				expression := "0"
				for _, in := range rapid.SliceOfN(rapid.IntRange(0, 2), 0, 2).Draw(rt, "inputs") {
					expression, next[o] = "NVL("+names[in]+", "+expression+")", append(next[o], origins[in]...)
				}
				fields = append(fields, output("o"+names[o], expression))
			}
			body := step("Expression", name, fields...)
			if rapid.Bool().Draw(rt, "in a mapplet") {
				mapplets += el("MAPPLET", "NAME="+name, body, step("Input Transformation", "in", ports("OUTPUT", "A B C")),
					step("Output Transformation", "out", ports("INPUT", "oA oB oC")),
					wire(strings.ReplaceAll("in.A>@.A in.B>@.B in.C>@.C @.oA>out.oA @.oB>out.oB @.oC>out.oC", "@", name)))
				body = instance("Mapplet", name, name)
			}
			parts, origins = append(parts, body), next
			for p, port := range names {
				parts, last[p] = append(parts, wire(last[p]+">"+name+"."+port)), name+".o"+port
			}
		}
		parts = rapid.Permutation(append(parts, wire(last[0]+">tgt.X"))).Draw(rt, "order")
		s := capture(t, testfiles.Write(t, t.TempDir(), map[string]string{
			"e": exportOf(sourceTable("S", "A B C"), targetTable("T", "X"), mapplets, mapping("m", parts...), workflow("wf", session("s", "m"))),
		}))
		var want []string
		for _, origin := range slices.Compact(slices.Sorted(slices.Values(origins[0]))) {
			want = append(want, "ERP:S."+origin+" > DWH:T.X")
		}
		if want == nil {
			want = []string{"ERP:S > DWH:T"}
		}
		require.Equal(rt, want, links(s))
	})
}
