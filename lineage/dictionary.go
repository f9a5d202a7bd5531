package lineage

import (
	"cmp"
	"context"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/internal/engine"
	"github.com/stocktake/stocktake/internal/search/index"
)

// A System is what the dictionary knows of a catalogued system.
type System struct {
	Name       string               `json:"name"`
	Technology string               `json:"technology,omitempty"`
	IgnoreCase bool                 `json:"ignore_case,omitempty"`
	Addresses  []catalog.Connection `json:"addresses,omitempty"`
}

// A Dictionary tells which system a connection addresses. A name may stand in it more
// than once, when several sources read one system.
type Dictionary []System

// Match returns the names of the systems that have the connection's technology and
// address, each normalised.
func (d Dictionary) Match(c catalog.Connection) []string {
	c = normalize(c)
	var names []string
	for _, system := range d {
		if slices.ContainsFunc(system.Addresses, func(address catalog.Connection) bool {
			address.Technology = cmp.Or(address.Technology, system.Technology)
			return addresses(c, normalize(address))
		}) {
			names = append(names, system.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func addresses(c, known catalog.Connection) bool {
	port := func(c catalog.Connection) int { return cmp.Or(c.Port, defaultPort(known.Technology)) }
	switch {
	case contradicts(c.Technology, known.Technology):
		return false
	case c.Database != "" && known.Database != "" && !strings.EqualFold(c.Database, known.Database):
		return false
	case c.Account != "" || known.Account != "":
		return c.Account == known.Account
	}
	return c.Host != "" && sameHost(c.Host, known.Host) && port(c) == port(known)
}

func sameHost(a, b string) bool {
	loopback := []string{"localhost", "127.0.0.1", "::1", "(local)", "."}
	return a == b || slices.Contains(loopback, a) && slices.Contains(loopback, b) || redshiftCluster(b) == a
}

// redshiftCluster returns cluster.region, which is how OpenLineage names the host
// cluster.id.region.redshift.amazonaws.com.
func redshiftCluster(host string) string {
	if labels := strings.Split(host, "."); len(labels) >= 6 && strings.HasPrefix(labels[3], "redshift") && labels[4] == "amazonaws" {
		return labels[0] + "." + labels[2]
	}
	return host
}

// families are technologies that read the tables of one metastore, or speak one protocol, or are one
// product. A metastore alone is known of a table that is named under its warehouse folder.
var families = [][]string{
	{"databricks", "spark", "hive", "metastore"}, {"metastore", "athena"}, {"metastore", "awsathena"}, {"metastore", "impala"},
	{"athena", "awsathena"}, {"trino", "presto"}, {"sqlserver", "fabric", "fabric-warehouse"}, {"mysql", "oceanbase"},
}

var fabricZone = regexp.MustCompile(`\.z[0-9a-z]{2}(\.datawarehouse\.fabric\.microsoft\.com)$`)

// contradicts reports whether two normalised technologies are known to differ.
func contradicts(a, b string) bool {
	for _, family := range families {
		if slices.Contains(family, a) && slices.Contains(family, b) {
			return false
		}
	}
	return a != "" && b != "" && a != b
}

func (d Dictionary) system(name string) System {
	if i := slices.IndexFunc(d, func(s System) bool { return s.Name == name }); i >= 0 {
		return d[i]
	}
	return System{Name: name}
}

// normalize gives the parts of a connection their one spelling: the usual name of the
// technology, a host in lower case, and a Snowflake account without the vendor's domain.
func normalize(c catalog.Connection) catalog.Connection {
	c.Technology = normalTechnology(c.Technology)
	if !strings.HasPrefix(c.Host, "/") && c.Host != "." {
		c.Host = strings.TrimSuffix(strings.ToLower(c.Host), ".")
	}
	if strings.HasSuffix(c.Host, ".fabric.microsoft.com") {
		c.Host = fabricZone.ReplaceAllString(c.Host, "$1")
	}
	c.Account = strings.ToLower(c.Account)
	const snowflakeDomain = ".snowflakecomputing."
	if c.Technology == "snowflake" || strings.Contains(c.Host, snowflakeDomain) {
		account := cmp.Or(c.Account, c.Host)
		account, _, _ = strings.Cut(strings.ReplaceAll(account, "_", "-"), snowflakeDomain)
		// After a locator come its region and cloud;
		// after an organisation comes the account.
		name, rest, _ := strings.Cut(strings.TrimSuffix(account, ".privatelink"), ".")
		if rest != "" && !isLocator(name) {
			name += "-" + rest
		}
		c.Technology, c.Account, c.Host, c.Port = "snowflake", name, "", 0
	}
	return c
}

// isLocator recognises Snowflake's generated account names, such as xy12345.
func isLocator(name string) bool {
	letters := strings.TrimRight(name, "0123456789")
	return len(letters) <= 3 && len(name)-len(letters) >= 4
}

func normalTechnology(name string) string {
	switch name = strings.ToLower(name); name {
	case "postgresql", "pgsql", "pg":
		return "postgres"
	case "mariadb":
		return "mysql"
	case "mssql", "tsql", "jtds", "synapse":
		return "sqlserver"
	case "unitycatalog":
		return "databricks"
	case "hive2":
		return "hive"
	case "sqlite3":
		return "sqlite"
	case "s3a", "s3n":
		return "s3"
	case "unknown", "generic", "ansi", "odbc":
		return ""
	}
	return name
}

// technologyOfDriver finds the technology in the name of an ODBC driver or an OLE DB provider.
func technologyOfDriver(driver string) string {
	driver = strings.ToLower(driver)
	for _, known := range [][2]string{
		{"redshift", "redshift"}, {"postgres", "postgres"}, {"psql", "postgres"}, {"mysql", "mysql"}, {"mariadb", "mysql"},
		{"sql server", "sqlserver"}, {"sqloledb", "sqlserver"}, {"sqlncli", "sqlserver"}, {"msoledbsql", "sqlserver"},
		{"sqlclient", "sqlserver"}, {"oracle", "oracle"}, {"oraoledb", "oracle"}, {"msdaora", "oracle"},
		{"snowflake", "snowflake"}, {"databricks", "databricks"}, {"spark", "databricks"}, {"bigquery", "bigquery"},
		{"sqlite", "sqlite"}, {"teradata", "teradata"}, {"db2", "db2"}, {"excel", "excel"},
		{"hive", "hive"}, {"impala", "impala"}, {"athena", "athena"}, {"trino", "trino"}, {"presto", "presto"},
	} {
		if strings.Contains(driver, known[0]) {
			return known[1]
		}
	}
	return ""
}

func defaultPort(technology string) int {
	switch technology {
	case "postgres":
		return 5432
	case "mysql":
		return 3306
	case "sqlserver", "fabric", "fabric-warehouse":
		return 1433
	case "oracle":
		return 1521
	case "redshift":
		return 5439
	}
	return 443
}

// systems is the stored dictionary, by the code of the source that gave each entry.
const systems = engine.Shelf[System]("systems/")

// Register puts what a source says of its system into the dictionary. If that is news,
// every name that goes through a connection is resolved again.
func Register(ctx context.Context, tx *engine.Tx, source, system string, origin catalog.Origin) error {
	entry := System{Name: system, Technology: normalTechnology(origin.Technology), IgnoreCase: origin.IgnoreCase}
	entry.Addresses = append(entry.Addresses, origin.Addresses...)
	known, _, err := systems.Get(ctx, tx, source)
	if err != nil || reflect.DeepEqual(known, entry) {
		return err
	}
	if err := systems.Put(tx, source, entry); err != nil {
		return err
	}
	return tx.TouchMentions(ctx, index.LabelCalling)
}

// RenameSystem keeps the dictionary and the aliases pointing at a system that was renamed.
func RenameSystem(ctx context.Context, tx *engine.Tx, from, to string) error {
	entries, err := systems.List(ctx, tx, catalog.EntryQuery{})
	for _, entry := range entries {
		if err == nil && entry.Value.Name == from {
			entry.Value.Name = to
			err = systems.Put(tx, entry.Name, entry.Value)
		}
	}
	if err != nil {
		return err
	}
	set, err := aliases.List(ctx, tx, catalog.EntryQuery{})
	for _, entry := range set {
		if err == nil && entry.Value.System == from {
			entry.Value.System = to
			err = aliases.Put(tx, entry.Name, entry.Value)
		}
	}
	return err
}
