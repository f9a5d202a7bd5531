package oracle

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"strings"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/internal/address"
)

const (
	technology = "oracle"

	settingHost       = "host"
	settingPort       = "port"
	settingService    = "service"
	settingSID        = "sid"
	settingUser       = "user"
	settingPassword   = "password"
	settingEncryption = "encryption"
	settingCA         = "tls_ca"
	settingCert       = "tls_cert"
	settingKey        = "tls_key"
	settingTimeout    = "connect_timeout"

	wayPassword = "password"
	wayDriver   = "driver"

	bringRoutines   = "routines"
	bringStatistics = "statistics"
)

// Connector reads Oracle databases. The zero value is ready to use.
type Connector struct {
	// DB, if set, is offered as the sign-in method "driver", and is the default one. A session holds one of its
	// connections, and never closes DB. The host and service then only say how other systems name this one.
	DB *sql.DB
	// Dial, if set, makes every connection, as through a tunnel: those to which a listener redirects too.
	Dial connector.DialFunc
}

var (
	_ connector.Connector = Connector{}
	_ connector.Checker   = Connector{}
	_ connector.Granter   = Connector{}
)

// Describe returns the connector's settings, sign-in methods and optional metadata.
func (c Connector) Describe() connector.Description {
	ways := []connector.Way{{Name: wayPassword, Help: "a user and a password", Settings: []connector.Setting{
		{Name: settingUser, Help: "the user", Required: true, Harmless: true},
		{Name: settingPassword, Help: "its password", Required: true, Secret: true},
		{
			Name: settingEncryption,
			Help: "tls, or Oracle's own: accepted, requested or required; " +
				"empty means requested, required at a public address, or tls with a tls_ setting",
		},
		{Name: settingCA, Help: "a PEM file of the authorities to trust, in place of the system's", Path: true},
		{Name: settingCert, Help: "a PEM file with the client's certificate", Path: true},
		{Name: settingKey, Help: "a PEM file with that certificate's key", Path: true},
	}}}
	if c.DB != nil {
		ways = append([]connector.Way{{Name: wayDriver, Help: "the connection that the program was given"}}, ways...)
	}
	return connector.Description{
		Name: technology, Title: "Oracle Database", Schemes: []string{technology},
		Example: "oracle://user:password@host:1521/service", Container: "schema",
		Settings: []connector.Setting{
			{Name: settingHost, Help: "the listener's name or address", Required: true},
			{Name: settingPort, Help: "its TCP port", Default: "1521"},
			{Name: settingService, Help: "the (pluggable) database's service", Required: true, Unless: settingSID},
			{Name: settingSID, Help: "the instance, in place of a service"},
			{Name: settingTimeout, Help: "how many seconds signing in may take", Default: "60", Harmless: true},
		},
		Ways: ways,
		Options: []connector.Option{
			{Name: bringRoutines, Help: "procedures, functions, packages and triggers, with their lineage", Default: true},
			{Name: bringStatistics, Help: "rows and size at the last analysis, and partitions", Default: true},
		},
		Kinds: []catalog.Kind{
			catalog.KindSchema, catalog.KindTable, catalog.KindView, catalog.KindColumn, catalog.KindField, catalog.KindRoutine,
		},
		Relations: []catalog.RelationType{{Name: catalog.References}, {Name: catalog.Flows, Lineage: true}},
	}
}

// Open signs in.
func (c Connector) Open(ctx context.Context, config connector.Config) (connector.Session, error) {
	return openSession(ctx, c, config)
}

// Grants returns a script that lets the config's user prove every listing complete without being able to read
// or change a row.
func (Connector) Grants(config connector.Config) string {
	user := quote(address.OracleUser(cmp.Or(config.Settings[settingUser], "stocktake")))
	var script strings.Builder
	script.WriteString("-- Run it in the database that is read, not in the root of its container.\n")
	fmt.Fprintf(&script, "GRANT CREATE SESSION TO %s;\n", user)
	script.WriteString("-- The whole dictionary, and no access to the rows of your tables.\n")
	fmt.Fprintf(&script, "GRANT SELECT_CATALOG_ROLE TO %s;\n", user)
	script.WriteString("-- It also shows others' SQL and the values in statistics. In its place SYS can grant:\n")
	for _, view := range dictionaryViews() {
		fmt.Fprintf(&script, "-- GRANT SELECT ON sys.dba_%s TO %s;\n", view, user)
	}
	return script.String()
}

// quote leaves out what no name can hold, and what would end a comment.
func quote(name string) string {
	return `"` + strings.NewReplacer(`"`, "", "\n", " ", "\r", " ").Replace(name) + `"`
}
