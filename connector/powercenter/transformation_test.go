package powercenter_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/stocktake/stocktake/internal/testkit/testfiles"
)

// A scene is a mapping from ERP:S (A, B, C) to DWH:T (X, Y), and its session.
type scene struct {
	name                      string
	folder, mapping, session  string
	want, warning, parameters string
}

func play(t *testing.T, scenes []scene) {
	for _, c := range scenes {
		t.Run(c.name, func(t *testing.T) {
			s := capture(t, testfiles.Write(t, t.TempDir(), map[string]string{
				"export": exportOf(sourceTable("S", "A B C"), targetTable("T", "X* Y"), c.folder,
					mapping("m", c.mapping), workflow("wf", session("s", "m", c.session))),
				"wf.prm": "[F.WF:wf]\n" + c.parameters,
			}))
			want := strings.FieldsFunc(strings.NewReplacer("; ", ";", "\n", ";", "\t", "").Replace(c.want), func(r rune) bool { return r == ';' })
			assert.ElementsMatch(t, want, links(s))
			if c.warning == "" {
				assert.Empty(t, s.Warnings())
				assert.True(t, item(t, s, "REP.F.workflows.wf.s").ReferencesListed)
			} else {
				assert.Contains(t, strings.Join(s.Warnings(), "\n"), c.warning)
			}
		})
	}
}

func lookup(name string, parts ...string) string {
	return step("Lookup Procedure", name, append([]string{
		property("Lookup table name", "fin.rates"), property("Connection Information", "$Target"),
		property("Lookup condition", "DAY = in_day"), ports("INPUT", "in_day"), ports("LOOKUP", "DAY"),
	}, parts...)...)
}

func TestTransformations(t *testing.T) {
	ends := reads("S", "A B C") + writes("T")
	expression := func(parts ...string) string {
		return ends + step("Expression", "e", append(parts, through("A B C"))...) + wire("sq.A>e.A sq.B>e.B sq.C>e.C e.o>tgt.X")
	}
	procedure := func(parts ...string) string {
		return step("Stored Procedure", "p", append(parts,
			property("Stored Procedure Name", "pkg.price"), property("Connection Information", "$Source"))...)
	}
	play(t, []scene{{
		name: "variable ports, which may refer to themselves and to later ones",
		mapping: expression(ports("LOCAL VARIABLE", "v", "EXPRESSION=v + w"), ports("LOCAL VARIABLE", "w", "EXPRESSION=b"),
			output("o", "IIF(a > 0, V, ERROR('bad ' || C)) -- C\n// C\n || 'C'")),
		want: "ERP:S.A > DWH:T.X; ERP:S.B > DWH:T.X",
	}, {
		name: "a port alone is a copy", mapping: expression(output("o", " (A) -- so")), want: "ERP:S.A = DWH:T.X",
	}, {
		name: "a function is no port", mapping: expression(output("o", "B (A) + :UDF.clean(C)")),
		want: "ERP:S.A > DWH:T.X; ERP:S.C > DWH:T.X",
	}, {
		name: "a broken expression", mapping: expression(output("o", "LTRIM(A")),
		want: "ERP:S > DWH:T", warning: "e: the expression of o cannot be read",
	}, {
		name: "a parameter that is an expression", parameters: "$$F=B * 2",
		mapping: expression(output("o", "$$F")) + el("MAPPINGVARIABLE", "NAME=$$F", "ISEXPRESSIONVARIABLE=YES"),
		want:    "ERP:S.B > DWH:T.X",
	}, {
		name: "a variable that the last run stored", want: "ERP:S.B > DWH:T.X",
		mapping: expression(output("o", "$$Last"), output("keep", "SETMAXVARIABLE($$last, B)")),
	}, {
		name:    "a default value",
		mapping: ends + step("Expression", "e", ports("INPUT/OUTPUT", "A", "DEFAULTVALUE=0")) + wire("sq.A>e.A e.A>tgt.X"),
		want:    "ERP:S.A > DWH:T.X",
	}, {
		name:    "an unconnected lookup, and one that nothing calls",
		mapping: expression(output("o", ":lkp.L(A) * B")) + lookup("l", ports("LOOKUP/RETURN/OUTPUT", "rate")) + lookup("idle", property("Lookup table name", "IDLE")),
		want:    "DWH:FIN.RATES.RATE > DWH:T.X; ERP:S.B > DWH:T.X; ERP:S.A ? DWH:T; DWH:FIN.RATES.DAY ? DWH:T",
	}, {
		name: "a connected lookup with a filter",
		mapping: ends + lookup("l", ports("LOOKUP/OUTPUT", "RATE UNUSED"), property("Lookup Source Filter", "kind = 'x'")) +
			wire("sq.A>l.in_day l.RATE>tgt.X"),
		want: "DWH:FIN.RATES.RATE = DWH:T.X; ERP:S.A ? DWH:T; DWH:FIN.RATES.DAY ? DWH:T; DWH:FIN.RATES.KIND ? DWH:T",
	}, {
		name: "a lookup that the session overrides",
		mapping: ends + lookup("l", ports("LOOKUP/OUTPUT", "RATE"), property("Lookup Sql Override", "SELECT 1 FROM old")) +
			wire("sq.A>l.in_day l.RATE>tgt.X"),
		session: overrides("l", attribute("Lookup Sql Override", "SELECT d AS day, max(r) FROM fx GROUP BY d --"),
			attribute("Connection Information", "Relational:ERP")),
		want: "ERP:FX.R > DWH:T.X; ERP:S.A ? DWH:T; ERP:FX.D ? DWH:T",
	}, {
		name: "a dynamic lookup",
		mapping: ends + lookup("l", ports("INPUT", "in_rate"), ports("LOOKUP/OUTPUT", "RATE", "REF_FIELD=in_rate"),
			property("Dynamic Lookup Cache", "YES")) + wire("sq.B>l.in_rate l.RATE>tgt.X"),
		want: "DWH:FIN.RATES.RATE > DWH:T.X; ERP:S.B > DWH:T.X; DWH:FIN.RATES.DAY ? DWH:T",
	}, {
		name:    "a lookup into a file",
		mapping: ends + lookup("l", ports("LOOKUP/OUTPUT", "rate"), property("Source Type", "Flat File")) + wire("sq.A>l.in_day l.rate>tgt.X"),
		session: el("SESSIONEXTENSION", "SINSTANCENAME=l", attribute("Lookup source file directory", `in\`), attribute("Lookup source filename", "fx.csv")),
		want:    "files.in/fx.csv.rate = DWH:T.X; ERP:S.A ? DWH:T; files.in/fx.csv.DAY ? DWH:T",
	}, {
		name: "a lookup into a pipeline", folder: sourceTable("FX", "DAY RATE"), session: connects("q", "MKT"),
		mapping: ends + lookup("l", ports("LOOKUP/OUTPUT", "RATE"), property("Source Type", "Source Qualifier"), property("Lookup table name", "q")) +
			instance("Source Definition", "src2", "FX", "DBDNAME=DEV") + step("Source Qualifier", "q", through("DAY RATE")) +
			wire("src2.DAY>q.DAY src2.RATE>q.RATE sq.A>l.in_day l.RATE>tgt.X"),
		want: "MKT:FX.RATE = DWH:T.X; ERP:S.A ? DWH:T; MKT:FX.DAY ? DWH:T",
	}, {
		name: "a router's groups have their own conditions", folder: targetTable("U", "X"), session: connects("tgt2", "DWH", kindOf("tgt")),
		mapping: ends + instance("Target Definition", "tgt2", "U") + step("Router", "r",
			el("GROUP", "NAME=BIG", "TYPE=OUTPUT", "EXPRESSION=B > 9"), el("GROUP", "NAME=NEW", "TYPE=OUTPUT", "EXPRESSION=C = 1"),
			el("GROUP", "NAME=REST", "TYPE=OUTPUT/DEFAULT"), ports("INPUT", "A B C"),
			ports("OUTPUT", "A1", "GROUP=BIG", "REF_FIELD=A"), ports("OUTPUT", "A2", "GROUP=REST", "REF_FIELD=A")) +
			wire("sq.A>r.A sq.B>r.B sq.C>r.C r.A1>tgt.X r.A2>tgt2.X"),
		want: "ERP:S.A = DWH:T.X; ERP:S.B ? DWH:T; ERP:S.A = DWH:U.X; ERP:S.B ? DWH:U; ERP:S.C ? DWH:U",
	}, {
		name: "filter, sorter, update strategy and transaction control",
		mapping: ends + step("Filter", "f", through("A B C"), property("Filter Condition", "B > 0")) +
			step("Sorter", "o", through("A"), ports("INPUT/OUTPUT", "C", "ISSORTKEY=YES")) +
			step("Update Strategy", "u", through("A"), property("Update Strategy Expression", "IIF(A > 0, DD_INSERT, DD_REJECT)")) +
			step("Transaction Control", "c", through("A")) +
			wire("sq.A>f.A sq.B>f.B sq.C>f.C f.A>o.A f.C>o.C o.A>u.A u.A>c.A c.A>tgt.X"),
		want: "ERP:S.A = DWH:T.X; ERP:S.A ? DWH:T; ERP:S.B ? DWH:T; ERP:S.C ? DWH:T",
	}, {
		name: "aggregator",
		mapping: ends + step("Aggregator", "g", ports("INPUT/OUTPUT", "A", "EXPRESSIONTYPE=GROUPBY"), ports("INPUT", "B"), output("o", "SUM(B)")) +
			wire("sq.A>g.A sq.B>g.B g.A>tgt.X g.o>tgt.Y"),
		want: "ERP:S.A = DWH:T.X; ERP:S.B > DWH:T.Y; ERP:S.A ? DWH:T",
	}, {
		name: "rank and sequence",
		mapping: ends + step("Rank", "k", output("RANKINDEX", "RANKINDEX"), ports("INPUT/OUTPUT", "B", "EXPRESSIONTYPE=RANKPORT")) +
			step("Sequence", "n", ports("OUTPUT", "NEXTVAL")) + wire("sq.B>k.B k.RANKINDEX>tgt.Y n.NEXTVAL>tgt.X"),
		want: "ERP:S.B > DWH:T.Y; ERP:S.B ? DWH:T",
	}, {
		name: "joiner", folder: sourceTable("R", "K V"), session: connects("q", "CRM"),
		mapping: ends + instance("Source Definition", "src2", "R", "DBDNAME=DEV") + step("Source Qualifier", "q", through("K V")) +
			step("Joiner", "j", ports("INPUT", "A"), ports("INPUT/OUTPUT/MASTER", "K V"), property("Join Condition", "K = A")) +
			wire("src2.K>q.K src2.V>q.V q.K>j.K q.V>j.V sq.A>j.A j.V>tgt.X"),
		want: "CRM:R.V = DWH:T.X; CRM:R.K ? DWH:T; ERP:S.A ? DWH:T",
	}, {
		name: "normalizer",
		mapping: ends + step("Normalizer", "n", ports("INPUT", "Q_in1 Q_in2", "REF_SOURCE_FIELD=Q"), ports("OUTPUT", "Q", "REF_SOURCE_FIELD=Q"),
			ports("GENERATED COLUMN ID/OUTPUT", "GCID_Q", "REF_SOURCE_FIELD=Q")) + wire("sq.A>n.Q_in1 sq.B>n.Q_in2 n.Q>tgt.X n.GCID_Q>tgt.Y"),
		want: "ERP:S.A > DWH:T.X; ERP:S.B > DWH:T.X",
	}, {
		name: "union",
		mapping: ends + step("Custom Transformation", "u", "TEMPLATENAME=Union Transformation", ports("OUTPUT", "o p"), ports("INPUT", "o1 o2 p1"),
			el("FIELDDEPENDENCY", "INPUTFIELD=o1", "OUTPUTFIELD=o"), el("FIELDDEPENDENCY", "INPUTFIELD=o2", "OUTPUTFIELD=o"),
			el("FIELDDEPENDENCY", "INPUTFIELD=p1", "OUTPUTFIELD=p")) + wire("sq.A>u.o1 sq.B>u.o2 sq.C>u.p1 u.o>tgt.X u.p>tgt.Y"),
		want: "ERP:S.A > DWH:T.X; ERP:S.B > DWH:T.X; ERP:S.C = DWH:T.Y",
	}, {
		name: "a union that declares no dependencies, with a branch left open",
		mapping: ends + step("Custom Transformation", "u", "TEMPLATENAME=Union Transformation", ports("OUTPUT", "o p"),
			ports("INPUT", "o1 p1", "GROUP=G1"), ports("INPUT", "o2 p2", "GROUP=G2")) + wire("sq.A>u.o1 sq.A>u.o2 sq.C>u.p2 u.o>tgt.X u.p>tgt.Y"),
		want: "ERP:S.A = DWH:T.X; ERP:S.C > DWH:T.Y",
	}, {
		name: "Java code is not guessed at",
		mapping: ends + step("Custom Transformation", "j", "TEMPLATENAME=Java Transformation", through("A"), ports("INPUT", "B"), ports("OUTPUT", "B2")) +
			wire("sq.A>j.A sq.B>j.B j.A>tgt.X j.B2>tgt.Y"),
		want: "ERP:S.A > DWH:T.X", warning: "j: what a Java Transformation gives is not understood",
	}, {
		name: "nor is an unknown type", mapping: ends + step("Oracle of Delphi", "d", through("A")) + wire("sq.A>d.A d.A>tgt.X"),
		want: "ERP:S > DWH:T", warning: "d: a transformation of the type Oracle of Delphi is not understood",
	}, {
		name:    "a connected stored procedure",
		mapping: ends + procedure(ports("INPUT", "item"), ports("OUTPUT", "price")) + wire("sq.A>p.item p.price>tgt.X"),
		want:    "ERP:S.A > DWH:T.X; ERP:PKG.PRICE.PRICE > DWH:T.X",
	}, {
		name: "an unconnected one, with a result and an output",
		mapping: expression(ports("LOCAL VARIABLE", "v"), output("o", ":SP.p(A, PROC_RESULT, v)"), output("o2", "v")) +
			procedure(ports("INPUT", "item"), ports("OUTPUT", "price tax")) + wire("e.o2>tgt.Y"),
		want: "ERP:S.A > DWH:T.X; ERP:PKG.PRICE.PRICE > DWH:T.X; ERP:S.A > DWH:T.Y; ERP:PKG.PRICE.TAX > DWH:T.Y",
	}, {
		name:    "one that runs after the load",
		mapping: ends + wire("sq.A>tgt.X") + procedure(property("Stored Procedure Type", "Target Post Load"), property("Call Text", "tidy('T')")),
		want:    "ERP:S.A = DWH:T.X; calls ERP:TIDY",
	}, {
		name: "a SQL transformation that selects", session: connects("q", "CRM"),
		mapping: ends + step("Custom Transformation", "q", "TEMPLATENAME=SQL Transform", ports("OUTPUT", "SQLError"), ports("INPUT", "id b"),
			ports("OUTPUT", "label b_output"), el("METADATAEXTENSION", "NAME=SQLQuery", "VALUE=SELECT name FROM people WHERE pid = ?id?")) +
			wire("sq.A>q.id sq.B>q.b q.label>tgt.X q.b_output>tgt.Y"),
		want: "CRM:PEOPLE.NAME = DWH:T.X; ERP:S.B = DWH:T.Y; CRM:PEOPLE.PID ? DWH:T; ERP:S.A ? DWH:T",
	}, {
		name: "one that inserts", session: connects("q", "CRM"),
		mapping: ends + step("Custom Transformation", "q", "TEMPLATENAME=SQL Transform", ports("INPUT", "id"),
			property("SQL Query", "INSERT INTO seen (pid, at) VALUES (?id? + 1, SYSDATE)")) + wire("sq.A>q.id"),
		want: "ERP:S.A > CRM:SEEN.PID",
	}, {
		name: "one whose text comes from a port", session: connects("q", "CRM"),
		mapping: ends + step("Custom Transformation", "q", "TEMPLATENAME=SQL Transform", ports("INPUT", "id"), ports("OUTPUT", "o"),
			property("SQL Query", "SELECT a FROM ~id~")) + wire("sq.A>q.id q.o>tgt.X"),
		want: "ERP:S > DWH:T", warning: "known only at run time",
	}})
}

func mapplet(name string, parts ...string) string {
	return el("MAPPLET", append(parts, "NAME="+name,
		step("Input Transformation", "in", ports("OUTPUT", "v")), step("Output Transformation", "out", ports("INPUT", "v")),
		el("TRANSFORMATION", "NAME="+name, "TYPE=Mapplet",
			ports("INPUT", "v", "MAPPLETGROUP=in", "REF_FIELD=v"), ports("OUTPUT", "v1", "MAPPLETGROUP=out", "REF_FIELD=v")))...)
}

func TestReusableObjects(t *testing.T) {
	ends := reads("S", "A B C") + writes("T")
	trim := el("TRANSFORMATION", "NAME=trim", "TYPE=Expression", "REUSABLE=YES", ports("INPUT", "i"), output("o", "LTRIM(i)"))
	inner := mapplet("inner", instance("Expression", "t", "trim", "REUSABLE=YES"), wire("in.v>t.i t.o>out.v"))
	play(t, []scene{{
		name:    "two uses of a nested mapplet stay apart",
		folder:  trim + inner + mapplet("outer", instance("Mapplet", "m", "inner"), wire("in.v>m.v m.v1>out.v")),
		mapping: ends + instance("Mapplet", "a", "outer") + instance("Mapplet", "b", "outer") + wire("sq.A>a.v a.v1>tgt.X sq.B>b.v b.v1>tgt.Y"),
		want:    "ERP:S.A > DWH:T.X; ERP:S.B > DWH:T.Y",
	}, {
		name:    "a mapplet with a source, its connection and its own parameter",
		folder:  mapplet("get", reads("S", "A", property("Sql Query", "SELECT z FROM $$Table")), wire("sq.A>out.v")),
		mapping: writes("T") + instance("Mapplet", "g", "get") + wire("g.v1>tgt.X"),
		session: connects("g.sq", "CRM"), parameters: "$$Table=other\nget.$$Table=mine",
		want: "CRM:MINE.Z = DWH:T.X",
	}, {
		name:    "a mapplet that lists itself among its instances",
		folder:  mapplet("p", instance("Mapplet", "p", "p"), wire("in.v>out.v")),
		mapping: ends + instance("Mapplet", "a", "p") + wire("sq.A>a.v a.v1>tgt.X"),
		want:    "ERP:S.A = DWH:T.X",
	}, {
		name:    "a source is found by its name alone where that is enough",
		folder:  el("SHORTCUT", "NAME=sc", "DBDNAME=OTHER", "OBJECTTYPE=SOURCE", "FOLDERNAME=F", "REFOBJECTNAME=S"),
		mapping: reads("sc", "A") + writes("T") + wire("sq.A>tgt.X"),
		want:    "ERP:S.A = DWH:T.X",
	}, {
		name:    "mapplets that hold each other",
		folder:  mapplet("loop", instance("Mapplet", "m", "pool"), wire("in.v>m.v m.v1>out.v")) + mapplet("pool", instance("Mapplet", "m", "loop")),
		mapping: ends + instance("Mapplet", "a", "loop") + wire("sq.A>a.v a.v1>tgt.X"),
		want:    "", warning: "the mapplet holds itself",
	}, {
		name:    "one that was not exported",
		mapping: ends + instance("Mapplet", "a", "absent") + wire("sq.A>a.v a.v>tgt.X"),
		want:    "ERP:S > DWH:T", warning: "a: no export defines the mapplet absent",
	}, {
		name:    "a shortcut to a source that was not exported still names its table",
		folder:  el("SHORTCUT", "NAME=sc", "DBDNAME=DEV", "OBJECTTYPE=SOURCE", "FOLDERNAME=SHARED", "REFOBJECTNAME=ORDERS"),
		mapping: reads("sc", "ID") + writes("T") + wire("sq.ID>tgt.X"),
		want:    "ERP:ORDERS.ID = DWH:T.X",
	}})
}

func TestSQL(t *testing.T) {
	query := func(sql string) string {
		return reads("S", "A B C", property("Sql Query", sql)) + writes("T") + wire("sq.C>tgt.Y sq.A>tgt.X")
	}
	straight := func(qualifier, target string) string {
		return reads("S", "A B C", qualifier) + writes("T", target) + wire("sq.A>tgt.X sq.B>tgt.Y")
	}
	const copies = "ERP:S.A = DWH:T.X; ERP:S.B = DWH:T.Y;"
	play(t, []scene{{
		name: "columns go to the connected ports in order", mapping: query("SELECT o.c, o.a + 1 FROM fin.o o WHERE o.k = '$$K' AND n > $$N"),
		want: "ERP:FIN.O.C = DWH:T.X; ERP:FIN.O.A > DWH:T.Y; ERP:FIN.O.K ? DWH:T; ERP:FIN.O.N ? DWH:T",
	}, {
		name: "too many columns", mapping: query("SELECT c, b, a FROM o"),
		want: "ERP:O.A = DWH:T.X; ERP:O.C = DWH:T.Y", warning: "differ in number (3 and 2)",
	}, {
		name: "the session's query outranks the mapping's", mapping: query("SELECT a, b FROM old"),
		session: overrides("sq", attribute("Sql Query", "SELECT a, 1 FROM newer")), want: "ERP:NEWER.A = DWH:T.X",
	}, {
		name: "a query for each partition", mapping: query(""),
		session: overrides("sq", el("PARTITION", "NAME=1"), el("PARTITION", "NAME=2"),
			attribute("Sql Query", "SELECT a, 1 FROM p1", "PARTITIONNAME=1"),
			attribute("Sql Query", "SELECT a, 1 FROM p2", "PARTITIONNAME=2")),
		want: "ERP:P1.A > DWH:T.X; ERP:P2.A > DWH:T.X",
	}, {
		name: "a filter for each partition", mapping: query(""),
		session: overrides("sq", attribute("Source Filter", "S.A < 5", "PARTITIONNAME=1"),
			attribute("Source Filter", "S.B IN (SELECT k FROM late)", "PARTITIONNAME=2")),
		want: "ERP:S.A = DWH:T.X; ERP:S.C = DWH:T.Y; ERP:S.A ? DWH:T; ERP:S.B ? DWH:T; ERP:LATE.K ? DWH:T",
	}, {
		name: "a connection for each partition", mapping: query("SELECT a, 1 FROM o"),
		session: partitioned("sq", "EAST", "WEST") + partitioned("tgt", "ONE", "TWO"),
		want:    "EAST:O.A > ONE:T.X; WEST:O.A > ONE:T.X; EAST:O.A > TWO:T.X; WEST:O.A > TWO:T.X",
	}, {
		name: "Teradata's casts", mapping: query("SELECT a (FORMAT 'YYYY') (CHAR(4)), b (DECIMAL(9,2)) FROM o"),
		session: el("SESSIONEXTENSION", "SINSTANCENAME=sq",
			el("CONNECTIONREFERENCE", "CONNECTIONNAME=TD", "CONNECTIONSUBTYPE=Teradata")),
		want: "TD:o.a > DWH:T.X; TD:o.b > DWH:T.Y",
	}, {
		name: "definitions place bare columns", folder: sourceTable("R", "K V"), mapping: query("SELECT b, v FROM s JOIN r ON a = k"),
		want: "ERP:S.B = DWH:T.X; ERP:R.V = DWH:T.Y; ERP:S.A ? DWH:T; ERP:R.K ? DWH:T",
	}, {
		name: "without them nothing is guessed", mapping: query("SELECT b, q.v FROM p, q"),
		want: "ERP:P > DWH:T; ERP:Q.V = DWH:T.Y", warning: "does not say which table the column B comes from",
	}, {
		name: "a stored procedure", mapping: query("{call fin.open_items('$$Day')}"),
		want: "ERP:FIN.OPEN_ITEMS.A = DWH:T.X; ERP:FIN.OPEN_ITEMS.C = DWH:T.Y",
	}, {
		name: "parameters", mapping: query("SELECT a, $$Column FROM $$Schema.o_$$Year $$Where"),
		parameters: "$$Schema=fin\n$$Year=$$Y\n$$Y=24\n$$Where=\n$$Column=c", want: "ERP:FIN.O_24.A = DWH:T.X; ERP:FIN.O_24.C = DWH:T.Y",
	}, {
		name: "parameters with no value", mapping: query("SELECT a, $$Column FROM $$Schema.o"),
		want: "ERP:$$SCHEMA.O.A = DWH:T.X", warning: "$$Schema has no value",
	}, {
		name: "a clause with no value", mapping: query("SELECT TOP $$N a, 2 FROM o WHERE 1 IN $$List AND 1 = $$One $$More"),
		want: "ERP:O.A = DWH:T.X", warning: "a part of the SQL may be in $$More",
	}, {
		name: "a query with no value", mapping: query("$$Query"), want: "", warning: "the SQL is in $$Query",
	}, {
		name:    "a source filter that reads another table",
		mapping: straight(property("Source Filter", "S.C IN (SELECT k.id FROM keep k)"), ""),
		want:    copies + "ERP:S.C ? DWH:T; ERP:KEEP.ID ? DWH:T",
	}, {
		name: "an outer join in braces", folder: sourceTable("R", "K V"),
		mapping: reads("S", "A", through("V"), property("User Defined Join", "{ S LEFT OUTER JOIN R ON S.B = R.K }")) + writes("T") +
			instance("Source Definition", "src2", "R", "DBDNAME=DEV") + wire("src2.V>sq.V sq.A>tgt.X sq.V>tgt.Y"),
		want: "ERP:S.A = DWH:T.X; ERP:R.V = DWH:T.Y; ERP:S.B ? DWH:T; ERP:R.K ? DWH:T",
	}, {
		name: "other tables, owners and connections", mapping: straight(property("Source Filter", "C > 0"), ""),
		parameters: "$ParamOwner=stg\n$DBConnection_Out=Relational:MART",
		session: overrides("src", attribute("Owner Name", "fin"), attribute("Source Table Name", "s_2024")) + connects("tgt", "$DBConnection_Out") +
			overrides("tgt", attribute("Table Name Prefix", "$ParamOwner"), attribute("Target Table Name", "t2")),
		want: "ERP:FIN.S_2024.A = MART:STG.T2.X; ERP:FIN.S_2024.B = MART:STG.T2.Y; ERP:FIN.S_2024.C ? MART:STG.T2",
	}, {
		name:    "SQL before and after",
		mapping: straight(property("Pre SQL", `BEGIN refresh(1)\; END\;`), property("Post SQL", "DELETE FROM t; INSERT INTO log (n) SELECT y FROM t")),
		want:    copies + "calls ERP:REFRESH; DWH:T.Y = DWH:LOG.N",
	}, {
		name: "an update override", session: attribute("Treat source rows as", "Update"),
		mapping: straight("", property("Update Override", "UPDATE t SET total = :TU.Y * 2, at = ':TU' WHERE id = :TU.X")),
		want:    "ERP:S.B > DWH:T.TOTAL; ERP:S.A ? DWH:T",
	}, {
		name: "which a session that inserts passes over", session: attribute("Treat source rows as", "Insert"),
		mapping: straight("", property("Update Override", "UPDATE t SET total = :TU.Y")), want: copies,
	}, {
		name: "a session that deletes writes no column", session: attribute("Treat source rows as", "Delete"),
		mapping: straight("", ""), want: "ERP:S.A ? DWH:T",
	}, {
		name: "files", mapping: straight("", ""), parameters: "$InputFile1=/in/s.csv",
		session: el("SESSIONEXTENSION", "SINSTANCENAME=src", kindOf("src"), "SUBTYPE=File Reader", attribute("Source filename", "$InputFile1")) +
			connects("tgt", "", "SUBTYPE=File Writer", attribute("Output file directory", `$PMTargetFileDir\`), attribute("Output filename", "t.out")),
		want: "files./in/s.csv.A = files.$PMTargetFileDir/t.out.X; files./in/s.csv.B = files.$PMTargetFileDir/t.out.Y",
	}})
}
