package mysql

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/connector/internal/querylog"
)

const (
	technology = "mysql"

	settingHost     = "host"
	settingPort     = "port"
	settingSocket   = "socket"
	settingUser     = "user"
	settingPassword = "password"
	settingDatabase = "database"
	settingRole     = "role"
	settingSSLMode  = "ssl-mode"
	settingSSLCA    = "ssl-ca"
	settingSSLCert  = "ssl-cert"
	settingSSLKey   = "ssl-key"
	settingTimeout  = "connect-timeout"

	bringRoutines   = "routines"
	bringStatistics = "statistics"
)

// Connector reads MySQL and MariaDB servers. The zero value is ready to use.
type Connector struct {
	// Dial, if set, makes every connection, as through a tunnel.
	Dial connector.DialFunc
}

var (
	_ connector.Connector = Connector{}
	_ connector.Checker   = Connector{}
	_ connector.Granter   = Connector{}
)

// Describe returns the connector's settings, sign-in methods and optional metadata.
func (Connector) Describe() connector.Description {
	return connector.Description{
		Name: technology, Title: "MySQL and MariaDB", Schemes: []string{technology, "mariadb"},
		Example: "mysql://user:password@host/database", Container: "database",
		Settings: append([]connector.Setting{
			{Name: settingHost, Help: "the server's name or address", Default: "localhost"},
			{Name: settingPort, Help: "its TCP port", Default: "3306"},
			{Name: settingSocket, Help: "a Unix socket to use in place of the host and port", Path: true},
			{Name: settingUser, Help: "the login", Required: true, Harmless: true},
			{Name: settingPassword, Help: "its password", Secret: true},
			{Name: settingDatabase, Help: "the one database to read; empty means all but the server's own", Harmless: true},
			{Name: settingRole, Help: "a role to use in place of the login's default", Harmless: true},
			{
				Name: settingSSLMode,
				Help: "disabled, preferred, required, verify_ca or verify_identity; " +
					"empty means preferred, required at a public address, or verify_ca with ssl-ca",
			},
			{Name: settingSSLCA, Help: "a PEM file of the authorities to trust, in place of the system's", Path: true},
			{Name: settingSSLCert, Help: "a PEM file with the client's certificate", Path: true},
			{Name: settingSSLKey, Help: "a PEM file with that certificate's key", Path: true},
			{Name: settingTimeout, Help: "how many seconds signing in may take", Default: "10", Harmless: true},
		}, querylog.Settings()...),
		Options: []connector.Option{
			{
				Name: bringRoutines, Help: "stored functions, procedures, triggers and events, with their lineage", Default: true,
				Needs: "SHOW_ROUTINE, or on MariaDB SELECT on mysql.proc",
			},
			{Name: bringStatistics, Help: "the server's estimate of each table's rows and size", Default: true},
			{
				Name: querylog.Option, Help: "lineage, query_count and joins from the server's statement digests",
				Needs: "SELECT on performance_schema.events_statements_summary_by_digest",
			},
		},
		Kinds: []catalog.Kind{
			catalog.KindDatabase, catalog.KindTable, catalog.KindView, catalog.KindColumn, catalog.KindRoutine, catalog.KindJob,
		},
		Relations: []catalog.RelationType{{Name: catalog.References}, {Name: catalog.Flows, Lineage: true}},
	}
}

// Open signs in.
func (c Connector) Open(ctx context.Context, config connector.Config) (connector.Session, error) {
	return openSession(ctx, c, config)
}

// Grants returns a script that lets the config's login, or its role, prove every
// listing complete without being able to read or change a row.
func (Connector) Grants(config connector.Config) string {
	grantee := quoteName(cmp.Or(config.Settings[settingUser], "stocktake")) + "@`%`"
	if role := config.Settings[settingRole]; role != "" {
		grantee = quoteName(role)
	}
	on := "*.*"
	if database := config.Settings[settingDatabase]; database != "" {
		on = quoteName(strings.NewReplacer(`\`, `\\`, "_", `\_`, "%", `\%`).Replace(database)) + ".*"
	}
	// No name may end the comment that it is in.
	commented := func(statement string) string {
		return "-- " + strings.NewReplacer("\n", " ", "\r", " ").Replace(statement) + "\n"
	}
	var script strings.Builder
	script.WriteString("-- Tables, views, columns and keys. REFERENCES gives no access to rows.\n")
	if strings.Contains(on, `\`) {
		script.WriteString("-- On MySQL with partial_revokes on, leave out the backslashes.\n")
	}
	fmt.Fprintf(&script, "GRANT REFERENCES ON %s TO %s;\n", on, grantee)
	if config.Bring == nil || config.Brings(bringRoutines) {
		inComment := strings.ReplaceAll(grantee, "*/", "* /")
		script.WriteString("-- Routines, without the right to call them. MySQL runs the first line and MariaDB the second.\n")
		fmt.Fprintf(&script,
			"/*!80020 GRANT SHOW_ROUTINE ON *.* TO %[1]s */;\n/*M! GRANT SELECT ON mysql.proc TO %[1]s */;\n", inComment)
		script.WriteString("-- Triggers and events are shown only to those who may also make and drop them:\n")
		script.WriteString(commented(fmt.Sprintf("GRANT TRIGGER, EVENT ON %s TO %s;", on, grantee)))
	}
	if config.Brings(querylog.Option) {
		script.WriteString("-- The queries that were run.\n")
		fmt.Fprintf(&script, "GRANT SELECT ON performance_schema.events_statements_summary_by_digest TO %s;\n", grantee)
	}
	script.WriteString("-- The SQL of a view, and so its lineage, is shown only to those who may read its rows:\n")
	script.WriteString(commented(fmt.Sprintf("GRANT SELECT, SHOW VIEW ON %s TO %s;", on, grantee)))
	return script.String()
}

func quoteName(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }
