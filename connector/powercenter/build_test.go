package powercenter_test

import (
	"fmt"
	"html"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/connector/powercenter"
	"github.com/stocktake/stocktake/scope"
)

// el writes an element. A part is a child if it starts with <, and otherwise an attribute as NAME=value.
func el(tag string, parts ...string) string {
	var attributes, children strings.Builder
	for _, part := range parts {
		if name, value, _ := strings.Cut(part, "="); strings.HasPrefix(part, "<") {
			children.WriteString(part)
		} else if part != "" {
			fmt.Fprintf(&attributes, ` %s ="%s"`, name, strings.ReplaceAll(html.EscapeString(value), "\n", "&#xA;"))
		}
	}
	return fmt.Sprintf("<%s%s>\n%s</%[1]s>\n", tag, &attributes, &children)
}

func exportOn(day string, folders ...string) string {
	return el("POWERMART", "CREATION_DATE="+day+" 10:00:00", el("REPOSITORY", append(folders, "NAME=REP")...))
}

func folder(name string, objects ...string) string {
	return el("FOLDER", append(objects, "NAME="+name)...)
}

func exportOf(objects ...string) string { return exportOn("03/01/2024", folder("F", objects...)) }

func columns(tag, names string) (fields string) {
	for _, name := range strings.Fields(names) {
		name, key := strings.CutSuffix(name, "*")
		fields += el(tag, "NAME="+name, map[bool]string{true: "KEYTYPE=PRIMARY KEY"}[key])
	}
	return fields
}

func sourceTable(name, fields string, more ...string) string {
	return el("SOURCE", append(more, "NAME="+name, "DBDNAME=DEV", "DATABASETYPE=Oracle", columns("SOURCEFIELD", fields))...)
}

func targetTable(name, fields string) string {
	return el("TARGET", "NAME="+name, "DATABASETYPE=Oracle", columns("TARGETFIELD", fields))
}

func ports(kind, names string, more ...string) (all string) {
	for _, name := range strings.Fields(names) {
		all += el("TRANSFORMFIELD", append(more, "NAME="+name, "PORTTYPE="+kind)...)
	}
	return all
}

func through(names string) string { return ports("INPUT/OUTPUT", names) }

func output(name, expression string) string { return ports("OUTPUT", name, "EXPRESSION="+expression) }

func property(name, value string) string { return el("TABLEATTRIBUTE", "NAME="+name, "VALUE="+value) }

func attribute(name, value string, more ...string) string {
	return el("ATTRIBUTE", append(more, "NAME="+name, "VALUE="+value)...)
}

func instance(kind, name, of string, more ...string) string {
	return el("INSTANCE", append(more, "NAME="+name, "TRANSFORMATION_NAME="+of, "TRANSFORMATION_TYPE="+kind)...)
}

// step is a transformation with its one instance.
func step(kind, name string, parts ...string) string {
	return el("TRANSFORMATION", append(parts, "NAME="+name, "TYPE="+kind)...) + instance(kind, name, name)
}

// reads is the instance src of a source, with the qualifier sq.
func reads(source, fields string, properties ...string) string {
	all := instance("Source Definition", "src", source, "DBDNAME=DEV") +
		step("Source Qualifier", "sq", append(properties, through(fields))...)
	for _, name := range strings.Fields(fields) {
		all += wire("src." + name + ">sq." + name)
	}
	return all
}

// writes is the instance tgt of a target.
func writes(target string, properties ...string) string {
	return instance("Target Definition", "tgt", target, properties...)
}

// wire connects ports, each pair written a.x>b.y. Instances named src… and tgt… are sources and targets.
func wire(pairs string) (all string) {
	end := func(side, text string) []string {
		name, port, _ := strings.Cut(text, ".")
		kind := map[string]string{"src": "Source Definition", "tgt": "Target Definition"}[strings.TrimRight(name, "0123456789")]
		return []string{side + "INSTANCE=" + name, side + "FIELD=" + port, side + "INSTANCETYPE=" + kind}
	}
	for _, pair := range strings.Fields(pairs) {
		from, to, _ := strings.Cut(pair, ">")
		all += el("CONNECTOR", append(end("FROM", from), end("TO", to)...)...)
	}
	return all
}

func mapping(name string, parts ...string) string {
	return el("MAPPING", append(parts, "NAME="+name)...)
}

func kindOf(instance string) string {
	return "TRANSFORMATIONTYPE=" + map[string]string{"src": "Source Definition", "tgt": "Target Definition"}[instance]
}

// connects gives an instance an Oracle connection, or a connection variable.
func connects(instance, connection string, more ...string) string {
	reference := el("CONNECTIONREFERENCE", "CONNECTIONNAME="+connection, "CONNECTIONSUBTYPE=Oracle")
	if strings.HasPrefix(connection, "$") {
		reference = el("CONNECTIONREFERENCE", "VARIABLE="+connection)
	}
	return el("SESSIONEXTENSION", append(more, "SINSTANCENAME="+instance, kindOf(instance), reference)...)
}

// partitioned gives an instance one partition for each Oracle connection.
func partitioned(instance string, connections ...string) string {
	parts := []string{"SINSTANCENAME=" + instance, kindOf(instance)}
	for i, name := range connections {
		parts = append(parts, el("CONNECTIONREFERENCE", "CONNECTIONNAME="+name, "CONNECTIONSUBTYPE=Oracle",
			fmt.Sprint("PARTITIONNAME=Partition #", i+1)))
	}
	return el("SESSIONEXTENSION", parts...)
}

func overrides(instance string, attributes ...string) string {
	return el("SESSTRANSFORMATIONINST", append(attributes, "SINSTANCENAME="+instance, kindOf(instance))...)
}

func taskInstance(kind, name string, more ...string) string {
	return el("TASKINSTANCE", append(more, "NAME="+name, "TASKNAME="+name, "TASKTYPE="+kind)...)
}

// session is one with its instance. It reads through ERP and writes through DWH, unless the parts say otherwise.
func session(name, of string, parts ...string) string {
	usual := []string{"NAME=" + name, "MAPPINGNAME=" + of, connects("sq", "ERP"), connects("tgt", "DWH")}
	return el("SESSION", append(usual, parts...)...) + taskInstance("Session", name)
}

func workflow(name string, parts ...string) string {
	return el("WORKFLOW", append(parts, "NAME="+name)...)
}

func tryCapture(t testing.TB, path string) (*catalog.Snapshot, error) {
	config, err := powercenter.Connector{}.Parse("powercenter:" + path)
	require.NoError(t, err)
	return connector.Capture(t.Context(), powercenter.Connector{}, config, scope.Filter{})
}

func capture(t testing.TB, path string) *catalog.Snapshot {
	t.Helper()
	s, err := tryCapture(t, path)
	require.NoError(t, err)
	return s
}

func spell(n catalog.Name) string {
	return strings.TrimPrefix(n.Connection.Alias+":", ":") + strings.Join(n.Path, ".")
}

// links gives a copy as A.x = B.y, another column as A.x > B.y, a use as A.x ? B, a link with no columns as A > B,
// and the call of a routine as "calls R".
func links(s *catalog.Snapshot, within ...string) []string {
	lines := []string{}
	for item := range s.Items(within) {
		for _, r := range item.References {
			from, to := spell(r.From), spell(r.To)
			switch {
			case r.Relation == catalog.Calls && !r.To.Connection.IsZero():
				lines = append(lines, "calls "+to)
			case from != "" && to != "" && len(r.Columns) == 0:
				lines = append(lines, from+" > "+to)
			}
			for _, pair := range r.Columns {
				switch {
				case to == "":
				case pair.To == "":
					lines = append(lines, from+"."+pair.From+" ? "+to)
				default:
					lines = append(lines, from+"."+pair.From+map[bool]string{true: " = ", false: " > "}[pair.Copy]+to+"."+pair.To)
				}
			}
		}
	}
	slices.Sort(lines)
	return lines
}

func item(t testing.TB, s *catalog.Snapshot, place string) catalog.Item {
	t.Helper()
	for item := range s.Items(strings.Split(place, ".")) {
		return item
	}
	require.Failf(t, "no such item", "%s", place)
	return catalog.Item{}
}
