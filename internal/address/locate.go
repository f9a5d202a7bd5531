package address

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/stocktake/stocktake/catalog/model"
)

// What follows a colon and is no port could be a password, so it is kept only in these forms.
var (
	// googleServices are addressed as project:instance, and take no password.
	googleServices = []string{"spanner", "cloudspanner", "bigtable", "bigquery", "firestore", "datastore", "pubsub"}
	googleResource = regexp.MustCompile(`(?i)^[\w.-]+(:[a-z][\w-]*)+$`)
	// cloudSQL is project:region:instance, where the project may follow a domain.
	cloudSQL  = regexp.MustCompile(`^([a-z0-9.-]+:)?[a-z][a-z0-9-]*:[a-z]+-[a-z]+\d+:[a-z][a-z0-9-]*$`)
	oracleSID = regexp.MustCompile(`^([^:]+:\d+):([\w$.]+)$`)
)

// schemaInPath are the technologies whose URLs may end in /database/schema. In any other the
// whole path says which system is meant, as in azurecosmos://host/dbs/shop.
var schemaInPath = []string{
	"", "snowflake", "databricks", "spark", "hive", "trino", "presto", "awsathena", "bigquery",
	"postgres", "redshift", "sqlserver", "fabric", "oracle", "db2",
}

// locate fills in what the authority and the path of a URL say, losing nothing that tells two
// systems apart.
func locate(c model.Connection, authority, path string) model.Connection {
	technology := Technology(c.Technology)
	if m := oracleSID.FindStringSubmatch(authority); m != nil && technology == "oracle" {
		authority, path = m[1], cmp.Or(path, m[2])
	}
	google := slices.Contains(googleServices, technology) && googleResource.MatchString(authority)
	if google || cloudSQL.MatchString(authority) {
		c.Host = authority
	} else {
		c.Host, c.Port = splitAddress(authority)
	}
	c.Database = path
	if slices.Contains(schemaInPath, technology) {
		c.Database, c.Schema, _ = strings.Cut(path, "/")
	}
	return c
}

var instanceName = regexp.MustCompile(`^[\w$]+$`)

// withInstance writes a named instance of SQL Server, given as a setting, as host\instance.
// A port alone says which instance is meant.
func withInstance(c model.Connection, instance string) model.Connection {
	if instanceName.MatchString(instance) && c.Host != "" && c.Port == 0 && !strings.Contains(c.Host, `\`) {
		c.Host += `\` + instance
	}
	return c
}
