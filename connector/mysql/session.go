package mysql

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	driver "github.com/go-sql-driver/mysql"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/connector/internal/querylog"
	"github.com/stocktake/stocktake/internal/dialing"
	"github.com/stocktake/stocktake/scope"
)

// silenceLimit is how long a server may say nothing in answer to a query.
const silenceLimit = 15 * time.Minute

type session struct {
	config connector.Config
	target
	address  string
	database string // empty for all
	db       *sql.DB
	link     *link // nil after it was lost
	identity identity

	logged []querylog.Entry // from a file
	days   int
	log    *querylog.Log // once it has been read
}

var _ connector.Identifier = (*session)(nil)

func openSession(ctx context.Context, c Connector, config connector.Config) (_ connector.Session, err error) {
	s := &session{config: config, database: config.Settings[settingDatabase]}
	if s.target, err = readSettings(config.Settings); err != nil {
		return nil, err
	}
	if s.logged, s.days, err = querylog.Open(ctx, config.Settings); err != nil {
		return nil, err
	}
	if s.db, err = s.pool(c); err != nil {
		return nil, err
	}
	if err = s.connect(ctx); err == nil && s.database != "" {
		err = s.use(ctx, s.database)
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *session) pool(c Connector) (_ *sql.DB, err error) {
	settings := s.config.Settings
	options := driver.NewConfig()
	options.User, options.Passwd = settings[settingUser], string(s.config.Secrets[settingPassword])
	options.Net, options.Addr = "tcp", net.JoinHostPort(settings[settingHost], strconv.Itoa(s.port))
	if socket := settings[settingSocket]; socket != "" {
		options.Net, options.Addr = "unix", socket
	}
	s.address = options.Addr
	options.DialFunc = dialing.WithDeadlines(c.Dial)
	options.Logger = new(driver.NopLogger)
	options.ReadTimeout = silenceLimit
	options.InterpolateParams = true // one round trip for each query
	options.ConnectionAttributes = "program_name:stocktake"
	if s.tls != tlsDisabled {
		options.AllowFallbackToPlaintext = s.tls == tlsPreferred
		if options.TLS, err = s.tls.config(settings); err != nil {
			return nil, err
		}
	}
	if settings[settingSSLMode] == "" {
		if err := options.Apply(driver.BeforeConnect(requireTLSInPublic)); err != nil {
			return nil, err
		}
	}
	source, err := driver.NewConnector(options)
	if err != nil {
		return nil, err
	}
	db := sql.OpenDB(source)
	db.SetMaxIdleConns(0) // a link is never used again, since its grants are of its time
	return db, nil
}

// connect makes sure of a link. One that is lost, to an idle timeout or in the pass
// before, is made again, but only to the same server as the same login.
func (s *session) connect(parent context.Context) error {
	ctx, cancel := context.WithTimeout(parent, s.timeout)
	defer cancel()
	if s.link != nil {
		if s.link.conn.PingContext(ctx) == nil {
			return nil
		}
		s.link.conn.Close()
		s.link = nil
		return s.connect(parent)
	}
	l, err := signIn(ctx, s.db, s.config.Settings[settingRole])
	switch {
	case err != nil && ctx.Err() != nil && parent.Err() == nil:
		return fmt.Errorf("%s did not answer within %v: check the host and port, or raise %s",
			s.address, s.timeout, settingTimeout)
	case errors.Is(err, driver.ErrNoTLS) && s.tls == tlsPreferred:
		return fmt.Errorf("%s is a public address and offers no TLS: turn TLS on at the server, "+
			"or set %s=disabled to sign in unencrypted", s.address, settingSSLMode)
	case err != nil:
		return fmt.Errorf("signing in to %s: %w", s.address, err)
	case s.identity.server == "":
		s.identity = l.identity
	case l.server != s.identity.server || l.login != s.identity.login:
		l.conn.Close()
		return fmt.Errorf("the connection to %s was lost, and a new one reaches another server or login", s.address)
	}
	s.link = l
	return nil
}

// use enters a database. That fixes the link's grants on it until the next use.
func (s *session) use(ctx context.Context, database string) error {
	err := s.link.exec(ctx, "USE "+quoteName(database))
	if code := refusal(err); code != 0 && code != codeBadDatabase {
		return fmt.Errorf("%w; if it exists, grant the login REFERENCES on it", err)
	}
	return err
}

func (s *session) Origin() catalog.Origin {
	address := catalog.Connection{Technology: technology, Host: s.config.Settings[settingHost], Port: s.port}
	if socket := s.config.Settings[settingSocket]; socket != "" {
		address.Host, address.Port = socket, 0
	}
	return catalog.Origin{
		Technology: technology, IgnoreCase: s.identity.ignoreCase, Login: s.identity.login, Server: s.identity.server,
		Addresses: []catalog.Connection{address},
	}
}

func (s *session) Containers(ctx context.Context, into *catalog.Snapshot) error {
	if err := s.connect(ctx); err != nil {
		return err
	}
	proof, err := s.link.proof(ctx)
	if err != nil {
		return err
	}
	names, err := s.link.column(ctx, "SELECT schema_name FROM information_schema.schemata")
	if err != nil {
		return err
	}
	if proof, err = s.link.confirm(ctx, proof); err != nil {
		return err
	}
	add := func(name string) { into.Add(catalog.Item{Place: scope.Place{name}, Kind: catalog.KindDatabase}) }
	if s.database != "" {
		if i := slices.IndexFunc(names, func(name string) bool {
			return s.identity.fold(name) == s.identity.fold(s.database)
		}); i >= 0 {
			add(names[i])
		} else {
			into.Failed(scope.Place{s.database}, errors.New("it has been dropped, or the login may no longer see it"))
		}
		return nil
	}
	for _, name := range names {
		if !builtIn(name) {
			add(name)
		}
	}
	// Whoever really sees every database sees the server's own.
	into.Listed(nil, trust(proof.holds((*grants).showDatabases) && slices.Contains(names, "mysql")))
	return nil
}

func builtIn(database string) bool {
	switch database {
	case "information_schema", "mysql", "performance_schema", "sys", "#mysql50#lost+found":
		return true
	}
	return false
}

func (s *session) Read(ctx context.Context, database string, into *catalog.Snapshot) error {
	if err := s.connect(ctx); err != nil {
		return err
	}
	if err := s.use(ctx, database); err != nil {
		return err
	}
	r := &reader{link: s.link, config: s.config, database: database, into: into, tables: map[string]*table{}}
	r.log = s.readLog(ctx, into)
	return r.read(ctx)
}

func (s *session) Identify(ctx context.Context) ([]connector.Fact, error) {
	if err := s.connect(ctx); err != nil {
		return nil, err
	}
	var role sql.NullString
	if err := s.link.conn.QueryRowContext(ctx, "SELECT CURRENT_ROLE()").Scan(&role); err != nil && refusal(err) == 0 {
		return nil, err
	}
	var name, cipher string
	if err := s.link.each(ctx, "SHOW SESSION STATUS LIKE 'Ssl_version'",
		nil, []any{&name, &cipher}, func() {}); err != nil {
		return nil, err
	}
	// A login with no account of its own can match the anonymous one.
	at := max(strings.LastIndexByte(s.identity.login, '@'), 0)
	roles := strings.NewReplacer("@`%`", "", "`", "", "NONE", "").Replace(role.String)
	return []connector.Fact{
		{Name: settingUser, Asked: s.config.Settings[settingUser], Got: s.identity.login[:at]},
		{Name: "account", Got: s.identity.login},
		{Name: settingRole, Asked: s.config.Settings[settingRole], Got: cmp.Or(roles, "none")},
		{Name: "version", Got: s.identity.version},
		{Name: "encryption", Got: cmp.Or(cipher, "none")},
	}, nil
}

func (s *session) Close() error {
	if s.link != nil {
		s.link.conn.Close() // it fails only for a link that is already lost
	}
	return s.db.Close()
}
