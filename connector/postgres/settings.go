package postgres

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/user"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/connector/internal/fault"
	"github.com/stocktake/stocktake/connector/internal/querylog"
)

// A parameter is a setting, under its name in libpq.
type parameter struct {
	name, env, help string
	file            bool
	// values and form each limit what it may be, if they are set.
	values []string
	form   *regexp.Regexp
}

var (
	portsForm    = regexp.MustCompile(`^\d{0,5}(,\d{0,5})*$`)
	secondsForm  = regexp.MustCompile(`^-?\d{1,6}$`)
	durationForm = regexp.MustCompile(`^\d{1,9}(ms|s|min|h)?$`)
)

func parameters() []parameter {
	tlsVersions := []string{"TLSv1.2", "TLSv1.3"}
	return []parameter{
		{
			name: "host", env: "PGHOST", help: "host name, address or socket directory; several, with commas, are tried in turn",
		},
		{name: "hostaddr", env: "PGHOSTADDR", help: "address to connect to, in place of looking the host up"},
		{name: "port", env: "PGPORT", form: portsForm, help: "a port number, by default 5432"},
		{name: "dbname", help: "the one database to read; without it, every database"},
		{name: "user", env: "PGUSER", help: "role to sign in as"},
		{name: "password", env: "PGPASSWORD", help: "its password"},
		{name: "passfile", env: "PGPASSFILE", file: true, help: "password file, by default ~/.pgpass"},
		{name: "service", env: "PGSERVICE", help: "section of ~/.pg_service.conf that holds more settings"},
		{
			name: "sslmode", env: "PGSSLMODE", help: "how much TLS is demanded, by default prefer, or require at a public address",
			values: []string{"disable", "allow", "prefer", "require", "verify-ca", "verify-full"},
		},
		{name: "sslrootcert", env: "PGSSLROOTCERT", file: true, help: "file of trusted authorities, or the word system"},
		{name: "sslcert", env: "PGSSLCERT", file: true, help: "client certificate file"},
		{name: "sslkey", env: "PGSSLKEY", file: true, help: "its key file"},
		{name: "sslsni", env: "PGSSLSNI", values: []string{"0", "1"}, help: "0 keeps the host name out of the TLS greeting"},
		{name: "sslnegotiation", env: "PGSSLNEGOTIATION", values: []string{"postgres", "direct"}, help: "how TLS is started"},
		{name: "ssl_min_protocol_version", env: "PGSSLMINPROTOCOLVERSION", values: tlsVersions, help: "oldest TLS to accept"},
		{name: "ssl_max_protocol_version", env: "PGSSLMAXPROTOCOLVERSION", values: tlsVersions, help: "newest TLS to accept"},
		{
			name: "target_session_attrs", env: "PGTARGETSESSIONATTRS", help: "which of several hosts to take",
			values: []string{"any", "read-write", "read-only", "primary", "standby", "prefer-standby"},
		},
		{name: "options", env: "PGOPTIONS", help: "server settings, such as -c role=auditor"},
		{name: "application_name", env: "PGAPPNAME", help: "name shown in pg_stat_activity, by default stocktake"},
		{
			name: "connect_timeout", env: "PGCONNECT_TIMEOUT", form: secondsForm,
			help: "whole seconds to wait for each host, by default 10",
		},
		{
			name: "lock_timeout", form: durationForm,
			help: "a time to wait for a lock, like 500ms; by default the role's, else 2s",
		},
		{
			name: "statement_timeout", form: durationForm,
			help: "a time to wait for a query, like 30s; by default the role's, else 2min",
		},
	}
}

func (p parameter) isFile(value string) bool {
	return p.file && value != "" && (p.name != "sslrootcert" || value != "system")
}

// hints are libpq's parameters that can be passed over with no harm.
func hints() []string {
	return []string{
		"client_encoding", "fallback_application_name", "gssdelegation", "gsslib", "keepalives", "keepalives_count",
		"keepalives_idle", "keepalives_interval", "krbsrvname", "load_balance_hosts", "sslcompression", "tcp_user_timeout",
	}
}

// safeguards are libpq's parameters that the driver cannot honour. To pass over one
// would connect less safely than was asked, so only the values listed are taken.
func safeguards() []parameter {
	return []parameter{
		{name: "channel_binding", env: "PGCHANNELBINDING", values: []string{"disable", "prefer"}},
		{name: "gssencmode", env: "PGGSSENCMODE", values: []string{"disable", "prefer"}},
		{name: "sslcertmode", env: "PGSSLCERTMODE", values: []string{"allow"}},
		{name: "require_auth", env: "PGREQUIREAUTH"},
		{name: "requirepeer", env: "PGREQUIREPEER"},
		{name: "sslcrl", env: "PGSSLCRL"},
		{name: "sslcrldir", env: "PGSSLCRLDIR"},
		{name: "sslpassword"},
	}
}

func knownParameter(name string) bool {
	return name == querylog.SettingFile || name == querylog.SettingDays || slices.Contains(hints(), name) ||
		slices.ContainsFunc(slices.Concat(parameters(), safeguards()), func(p parameter) bool { return p.name == name })
}

// Check says what is wrong with the settings, without connecting.
func (c Connector) Check(config connector.Config) error {
	settings := maps.Clone(config.Settings)
	var userErr error
	if settings["user"] == "" && !c.UseEnvironment {
		userErr = catalog.InField("user", errNoUser)
	}
	return fault.Join(c.check(settings), querylog.Check(settings), userErr)
}

// check validates settings and drops those that mean nothing here. Its errors show
// no value, since a mistyped URL can put a password anywhere.
func (c Connector) check(settings map[string]string) error {
	var faults []error
	for _, name := range hints() {
		delete(settings, name)
	}
	for _, p := range safeguards() {
		if value := settings[p.name]; value != "" && !slices.Contains(p.values, value) {
			faults = append(faults, fault.Of(p.name,
				"cannot be honoured; remove it, and use sslmode=verify-full to be sure of the server"))
		}
		delete(settings, p.name)
	}
	for _, p := range parameters() {
		switch value := settings[p.name]; {
		case value == "":
		case strings.ContainsRune(value, 0):
			faults = append(faults, fault.Of(p.name, "holds a NUL character"))
		case p.values != nil && !slices.Contains(p.values, value):
			faults = append(faults, fault.Of(p.name, "must be one of %s", strings.Join(p.values, ", ")))
		case p.form != nil && !p.form.MatchString(value):
			faults = append(faults, fault.Of(p.name, "must be %s", p.help))
		case p.name == "port" && slices.ContainsFunc(strings.Split(value, ","), outOfRange):
			faults = append(faults, fault.Of(p.name, "must be a number from 1 to 65535"))
		case !c.UseEnvironment && (p.isFile(value) || p.name == "service"):
			faults = append(faults, fault.Of(p.name,
				"needs a local file, which this program does not allow (see Connector.UseEnvironment)"))
		}
	}
	return fault.Join(faults...)
}

func outOfRange(port string) bool {
	n, err := strconv.ParseUint(port, 10, 16)
	return port != "" && (err != nil || n == 0)
}

var errNoUser = errors.New("the source names no user; write it like postgres://user@host")

// resolve returns the settings in force: the source's, then its service's, then the
// environment's.
func (c Connector) resolve(config connector.Config) (map[string]string, error) {
	settings := map[string]string{"password": string(config.Secrets["password"])}
	maps.Copy(settings, config.Settings)
	if c.UseEnvironment {
		if err := addService(settings); err != nil {
			return nil, err
		}
		for _, p := range slices.Concat(parameters(), safeguards()) {
			settings[p.name] = cmp.Or(settings[p.name], os.Getenv(p.env))
		}
		if settings["user"] == "" {
			if me, err := user.Current(); err == nil {
				settings["user"] = me.Username
			}
		}
	}
	if settings["user"] == "" {
		return nil, errNoUser
	}
	return settings, c.check(settings)
}

func addService(settings map[string]string) error {
	service := cmp.Or(settings["service"], os.Getenv("PGSERVICE"))
	if service == "" {
		return nil
	}
	home, _ := os.UserHomeDir() // with none, the file is not found
	path := cmp.Or(os.Getenv("PGSERVICEFILE"), filepath.Join(home, ".pg_service.conf"))
	content, err := os.ReadFile(path)
	if err != nil {
		return fmt.Errorf("service %q: %w", service, err)
	}
	var inside, found bool
	for i, line := range strings.Split(strings.TrimPrefix(string(content), "\ufeff"), "\n") {
		line = strings.TrimSpace(line)
		name, value, isSetting := strings.Cut(line, "=")
		switch name = strings.TrimSpace(name); {
		case strings.HasPrefix(line, "["):
			inside = line == "["+service+"]"
			found = found || inside
		case !inside || line == "" || line[0] == '#':
		case isSetting && knownParameter(name):
			settings[name] = cmp.Or(settings[name], strings.TrimSpace(value))
		default:
			return fmt.Errorf("%s, line %d: it is not a known name=value", path, i+1)
		}
	}
	if !found {
		return fmt.Errorf("%s has no service %q", path, service)
	}
	return nil
}
