package ssis_test

import (
	"cmp"
	"fmt"
	"html"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/connector/ssis"
	"github.com/stocktake/stocktake/internal/testkit/testfiles"
	"github.com/stocktake/stocktake/scope"
)

// This file writes packages as the designer does. An id is written «like.this» until a format spells it.

type props map[string]string

func (p props) String() string {
	var b strings.Builder
	for name, value := range p {
		fmt.Fprintf(&b, `<property name="%s">%s</property>`, name, html.EscapeString(value))
	}
	return "<properties>" + b.String() + "</properties>"
}

// A col is an input column that takes the lineage id in name, or an output column of that name.
type col struct {
	name, external, attributes string
	props                      props
}

const overwritten = `usageType="readWrite"`

func cols(names ...string) (columns []col) {
	for _, name := range names {
		name, external, _ := strings.Cut(name, ">")
		columns = append(columns, col{name: name, external: external})
	}
	return columns
}

// A port is an input that is fed by the output in name, or an output of that name.
type port struct {
	name           string
	columns        []col
	props          props
	async, isError bool
}

type part struct {
	class, name, manager string
	props                props
	in, out              []port
}

func (p part) xml() (component, paths string) {
	var b strings.Builder
	fmt.Fprintf(&b, `<component refId="«%s»" name="%[1]s" componentClassID="%s">%s`, p.name, p.class, p.props)
	if p.manager != "" {
		fmt.Fprintf(&b, `<connections><connection connectionManagerID="{%s}"/></connections>`, p.manager)
	}
	columns := func(side, id string, port port, lineage func(col) string) {
		external := ""
		fmt.Fprintf(&b, "%s<%sColumns>", port.props, side)
		for _, c := range port.columns {
			fmt.Fprintf(&b, `<%sColumn refId="«%s.%s»" %s %s`, side, id, c.name, lineage(c), c.attributes)
			if c.external != "" {
				fmt.Fprintf(&b, ` externalMetadataColumnId="«%s.external.%s»"`, id, c.external)
				external += fmt.Sprintf(
					`<externalMetadataColumn refId="«%s.external.%s»" name="%[2]s"/>`,
					id,
					c.external,
				)
			}
			fmt.Fprintf(&b, ">%s</%sColumn>", c.props, side)
		}
		fmt.Fprintf(&b, "</%sColumns><externalMetadataColumns>%s</externalMetadataColumns></%[1]s>", side, external)
	}
	for i, in := range p.in {
		id := fmt.Sprint(p.name, ".in", i)
		paths += fmt.Sprintf(`<path startId="«%s.out»" endId="«%s»"/>`, in.name, id)
		fmt.Fprintf(&b, `<inputs><input refId="«%s»">`, id)
		columns("input", id, in, func(c col) string { return `lineageId="«` + c.name + `»"` })
		b.WriteString("</inputs>")
	}
	for _, out := range p.out {
		id := cmp.Or(out.name, p.name)
		fmt.Fprintf(&b, `<outputs><output refId="«%s.out»" name="%[1]s" isErrorOut="%t"`, id, out.isError)
		if !out.async && len(p.in) > 0 {
			fmt.Fprintf(&b, ` synchronousInputId="«%s.in0»"`, p.name)
		}
		b.WriteString(">")
		columns(
			"output",
			id,
			out,
			func(c col) string { return fmt.Sprintf(`name="%s" lineageId="«%s.%[1]s»"`, c.name, id) },
		)
		b.WriteString("</outputs>")
	}
	return b.String() + "</component>", paths
}

// source reads the table of its name, or else SQL.
func source(name, sql string, columns ...string) part {
	p := part{class: "Microsoft.OLEDBSource", name: name, manager: "DB", out: []port{{}}}
	p.props = props{"AccessMode": "0", "OpenRowset": "[dbo].[" + name + "]", "SqlCommand": "SELECT * FROM stale"}
	if sql != "" {
		p.props = props{"AccessMode": "2", "OpenRowset": "stale", "SqlCommand": sql}
	}
	for _, column := range columns {
		p.out[0].columns = append(p.out[0].columns, col{name: column, external: column})
	}
	return p
}

// target writes the table of its name. Each column is "lineage id>column".
func target(name, from string, columns ...string) part {
	return part{
		class: "Microsoft.OLEDBDestination", name: name, manager: "DB",
		props: props{"AccessMode": "3", "OpenRowset": name}, in: []port{{name: from, columns: cols(columns...)}},
	}
}

func (p part) as(class, manager string, properties props) part {
	p.class, p.manager, p.props = class, manager, properties
	return p
}

func task(kind, name, inside string) string {
	return fmt.Sprintf(
		`<DTS:Executables><DTS:Executable DTS:ExecutableType="%s" DTS:ObjectName="%s" DTS:DTSID="{%[2]s}">`+
			`%s</DTS:Executable></DTS:Executables>`,
		kind,
		name,
		inside,
	)
}

func data(inside string) string { return "<DTS:ObjectData>" + inside + "</DTS:ObjectData>" }

func pipeline(parts ...part) string {
	var components, paths string
	for _, p := range slices.Backward(parts) { // the designer saves them in no useful order
		c, more := p.xml()
		components, paths = components+c, paths+more
	}
	return data("<pipeline><components>" + components + "</components><paths>" + paths + "</paths></pipeline>")
}

func flow(name string, parts ...part) string {
	return task("Microsoft.Pipeline", name, pipeline(parts...))
}

func sqlData(sql, attributes, inside string) string {
	return data(fmt.Sprintf(`<SQLTask:SqlTaskData SQLTask:Connection="{DB}" SQLTask:SqlStatementSource="%s" %s>%s`+
		`</SQLTask:SqlTaskData>`, html.EscapeString(sql), attributes, inside))
}

func sqlTask(name, sql string) string {
	return task("Microsoft.ExecuteSQLTask", name, sqlData(sql, "", ""))
}

func expression(property, text string) string {
	return fmt.Sprintf(
		`<DTS:PropertyExpression DTS:Name="%s">%s</DTS:PropertyExpression>`,
		property,
		html.EscapeString(text),
	)
}

// variable is worked out from its value if that starts with =.
func variable(name, value string) string {
	text, computed := strings.CutPrefix(html.EscapeString(value), "=")
	return fmt.Sprintf(`<DTS:Variables><DTS:Variable DTS:Namespace="User" DTS:ObjectName="%s" DTS:Expression="%s"
		DTS:EvaluateAsExpression="%t"><DTS:VariableValue DTS:DataType="8">%[2]s</DTS:VariableValue>
		</DTS:Variable></DTS:Variables>`, name, text, computed)
}

func manager(name, kind, connection string, expressions ...string) string {
	return fmt.Sprintf(`<DTS:ConnectionManager DTS:ObjectName="%s" DTS:DTSID="{%[1]s}" DTS:CreationName="%s">%s%s`+
		`</DTS:ConnectionManager>`, name, kind, strings.Join(expressions, ""),
		data(`<DTS:ConnectionManager DTS:ConnectionString="`+html.EscapeString(connection)+`"/>`))
}

var ids = regexp.MustCompile(`(#?)«([^»]*)»`)

// pack writes a package of 2014 or later. It has a connection manager DB, unless it is given another.
func pack(id string, inside ...string) string {
	return ids.ReplaceAllStringFunc(draft(id, inside...), func(text string) string {
		m := ids.FindStringSubmatch(text)
		if m[1] == "#" {
			return `#{Package\Flow.Columns[` + m[2] + `]}`
		}
		return `Package\Flow.Columns[` + m[2] + `]`
	})
}

func draft(id string, inside ...string) string {
	return fmt.Sprintf(
		`<?xml version="1.0"?><DTS:Executable xmlns:DTS="www.microsoft.com/SqlServer/Dts" DTS:DTSID="{%s}">`+
			`%s%s</DTS:Executable>`,
		id,
		manager("DB", "OLEDB", "Data Source=db;Initial Catalog=Shop;Provider=SQLNCLI11.1;"),
		strings.Join(inside, ""),
	)
}

// oldPack writes a package with the numbers and the GUIDs of 2008, as saved in German.
func oldPack(id string, inside ...string) string {
	numbers := map[string]string{}
	text := ids.ReplaceAllStringFunc(draft(id, inside...), func(text string) string {
		m := ids.FindStringSubmatch(text)
		numbers[m[2]] = cmp.Or(numbers[m[2]], strconv.Itoa(len(numbers)+1))
		return m[1] + numbers[m[2]]
	})
	text = regexp.MustCompile(`componentClassID="Microsoft\.\w+"`).ReplaceAllString(text,
		`componentClassID="{00000000-0000-0000-0000-000000000001}" contactInfo="Komponente;Microsoft Corporation"`)
	text = regexp.MustCompile(`(?i)(ID|Column)">#`).ReplaceAllString(text, `$1">`)
	return strings.ReplaceAll(text, " refId=", " id=")
}

func read(t testing.TB, path string) *catalog.Snapshot {
	t.Helper()
	config, err := ssis.Connector{}.Parse("ssis:" + path)
	require.NoError(t, err)
	session, err := ssis.Connector{}.Open(t.Context(), config)
	require.NoError(t, err)
	defer session.Close()
	snapshot := catalog.NewSnapshot(session.Origin(), scope.Filter{})
	require.NoError(t, session.Containers(t.Context(), snapshot))
	for _, container := range snapshot.Root().Children() {
		require.NoError(t, session.Read(t.Context(), container.Name, snapshot))
	}
	return snapshot
}

func readPackage(t testing.TB, text string) *catalog.Snapshot {
	t.Helper()
	return read(t, testfiles.Write(t, t.TempDir(), map[string]string{"P.dtsx": text}))
}

func references(s *catalog.Snapshot) (all []catalog.Reference) {
	for item := range s.Items(nil) {
		all = append(all, item.References...)
	}
	return all
}

// facts gives "a.x = b.y" for a copy, "a.x > b.y" for a computed column and "a.x ? b" for a use. A link between
// tables that has no columns is "a > b", and a call is "call a".
func facts(s *catalog.Snapshot) (texts []string) {
	for _, r := range references(s) {
		switch {
		case r.Relation == catalog.Calls:
			texts = append(texts, "call "+r.To.Last())
		case len(r.Columns) == 0 && !r.From.IsZero() && !r.To.IsZero():
			texts = append(texts, r.From.Last()+" > "+r.To.Last())
		}
		for _, p := range r.Columns {
			sign, to := ">", "the task"
			if !r.To.IsZero() {
				to = strings.TrimSuffix(r.To.Last()+"."+p.To, ".")
			}
			if p.To == "" {
				sign = "?"
			} else if p.Copy {
				sign = "="
			}
			texts = append(texts, fmt.Sprint(r.From.Last(), ".", p.From, " ", sign, " ", to))
		}
	}
	return texts
}
