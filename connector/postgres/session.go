package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/lib/pq"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/connector/internal/garbled"
	"github.com/stocktake/stocktake/connector/internal/querylog"
	"github.com/stocktake/stocktake/scope"
)

const oldestVersion = 120000

// A session holds one connection at a time, so that it works for a role that is
// allowed no more.
type session struct {
	config connector.Config
	// host is the one that accepted us. Every later connection goes to it.
	host pq.Config
	dial connector.DialFunc
	// only is the database that the source names, if any; entry is the one signed in to.
	only, entry string
	begin       string // starts a transaction

	conn     *conn
	connOnto string // the database of conn

	identity  identity
	databases map[string]database // as last listed

	logged []querylog.Entry // from a file
	days   int
}

type database struct {
	id          oid
	name, owner string
	open        bool
	// raw is the name in the server's own bytes.
	raw string
}

type identity struct {
	user, role, database, version, server string
	number                                int64 // of the version
}

var _ connector.Identifier = (*session)(nil)

// Open signs in to the first host that accepts.
func (c Connector) Open(ctx context.Context, config connector.Config) (connector.Session, error) {
	settings, err := c.resolve(config)
	if err != nil {
		return nil, err
	}
	hosts, err := c.candidates(settings)
	if err != nil {
		return nil, err
	}
	s := &session{config: config, dial: c.dialer(settings), only: settings["dbname"], begin: beginStatements(settings)}
	if s.logged, s.days, err = querylog.Open(ctx, config.Settings); err != nil {
		return nil, err
	}
	entries := []string{s.only}
	if s.only == "" {
		entries = []string{"postgres", settings["user"], "template1"}
		if preferred := os.Getenv("PGDATABASE"); preferred != "" && c.UseEnvironment {
			entries = slices.Insert(entries, 0, preferred)
		}
	}
	for i, host := range hosts {
		s.host = host
		hostErr := s.enter(ctx, entries)
		if hostErr == nil {
			break
		}
		if err != nil {
			hostErr = fmt.Errorf("%w; %w", err, hostErr)
		}
		err = hostErr
		if i == len(hosts)-1 || ctx.Err() != nil || sqlState(err) == stateBadPassword {
			return nil, err
		}
	}
	if s.host.SSLMode == pq.SSLModePrefer && s.conn.dials > 1 {
		s.host.SSLMode = pq.SSLModeDisable // or every connection would be made twice
	}
	if err := s.identify(ctx, hosts[0]); err != nil {
		s.drop()
		return nil, err
	}
	return s, nil
}

// enter signs in to the first of the databases that accepts us.
func (s *session) enter(ctx context.Context, databases []string) error {
	var first error
	for _, s.entry = range databases {
		err := s.switchTo(ctx, s.entry)
		refusals := []string{stateNoDatabase, stateNoPrivilege, stateNotAuthorized, stateNotAccepting, stateProtocol}
		if s.only != "" || !slices.Contains(refusals, sqlState(err)) {
			return err
		}
		first = cmp.Or(first, err)
	}
	return fmt.Errorf("%s refused the connection: %w; nor would another database list the rest, so name one in the URL",
		address(s.host), serverError{pq.As(first)})
}

// switchTo makes s.conn a connection to the database.
func (s *session) switchTo(ctx context.Context, database string) (err error) {
	if s.conn != nil && !s.conn.lost && s.connOnto == database {
		return nil
	}
	s.drop()
	// A connection just closed counts against a limit until its process has gone.
	for pause := 10 * time.Millisecond; ; pause *= 2 {
		s.conn, err = connect(ctx, s.dial, s.host, database)
		s.connOnto = database
		if sqlState(err) != stateTooMany || pause > time.Second/2 {
			return err
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(pause):
		}
	}
}

func (s *session) drop() {
	if s.conn != nil {
		s.conn.close()
		s.conn = nil
	}
}

// transact starts a transaction in the database, on a new connection if the server
// has closed the idle one.
func (s *session) transact(ctx context.Context, database string) (t *transaction, err error) {
	for range 2 {
		if err = s.switchTo(ctx, database); err != nil {
			return nil, err
		}
		if t, err = begin(ctx, s.conn, s.begin, ""); err == nil {
			return t, nil
		}
		s.drop()
		if !errors.Is(err, errConnectionLost) {
			break
		}
	}
	return nil, err
}

func (s *session) identify(ctx context.Context, firstHost pq.Config) error {
	id := &s.identity
	err := s.conn.query(ctx, `
		SELECT session_user, current_user, pg_catalog.current_database(),
		       pg_catalog.current_setting('server_version'), pg_catalog.current_setting('server_version_num')::int`,
		func(r row) {
			id.user, id.role, id.database, id.version, id.number = r.text(0), r.text(1), r.text(2), r.text(3), r.int(4)
		})
	if err != nil {
		return fmt.Errorf("asking the server who we are: %w", err)
	}
	if id.number < oldestVersion {
		return fmt.Errorf("the server is PostgreSQL %s, and 12 is the oldest that can be read", id.version)
	}
	err = s.conn.query(ctx, `SELECT system_identifier::text FROM pg_catalog.pg_control_system()`,
		func(r row) { id.server = r.text(0) })
	// Only a lasting refusal falls back, or a passing fault would look like a new server.
	if slices.Contains([]string{stateNoPrivilege, stateNoFunction, stateUnsupported}, sqlState(err)) {
		id.server = address(firstHost)
		err = nil
	}
	if err != nil {
		return fmt.Errorf("asking the server for its identifier: %w", err)
	}
	return nil
}

func (s *session) Origin() catalog.Origin {
	return catalog.Origin{
		Technology: technology,
		Login:      s.identity.role,
		Server:     s.identity.server,
		Addresses:  []catalog.Connection{{Technology: technology, Host: s.host.Host, Port: int(s.host.Port)}},
	}
}

func (s *session) Identify(ctx context.Context) ([]connector.Fact, error) {
	// A role that is not the user is a surprise unless the options ask for one.
	role := s.host.User
	if strings.Contains(s.host.Options, "role=") {
		role = ""
	}
	return []connector.Fact{
		{Name: "user", Asked: s.host.User, Got: s.identity.user},
		{Name: "role", Asked: role, Got: s.identity.role},
		{Name: "database", Asked: s.only, Got: s.identity.database},
		{Name: "version", Got: s.identity.version},
	}, ctx.Err()
}

func (s *session) Containers(ctx context.Context, into *catalog.Snapshot) error {
	t, err := s.transact(ctx, s.entry)
	if err != nil {
		return err
	}
	defer t.end(ctx)
	var found []database
	which := "NOT datistemplate"
	if s.only != "" {
		which = "datname = current_database()"
	}
	err = t.query(ctx, `
		SELECT oid, datname, pg_get_userbyid(datdba), datallowconn AND has_database_privilege(session_user, oid, 'CONNECT')
		FROM pg_database WHERE `+which,
		func(r row) { found = append(found, database{r.oid(0), r.text(1), r.text(2), r.bool(3), r.raw(1)}) })
	if err != nil {
		return fmt.Errorf("listing the databases: %w", err)
	}
	comments, commentsErr := s.comments(ctx, t, "pg_shdescription", "pg_database")
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	s.databases = make(map[string]database, len(found))
	for _, db := range found {
		s.databases[db.name] = db
		place := scope.Place{db.name}
		garbled.Add(into, catalog.Item{
			Place: place, Kind: catalog.KindDatabase, NativeID: db.id.String(),
			Attributes: s.labels(comments, db.id, db.owner),
		})
		if !db.open {
			into.Failed(place, fmt.Errorf("%s may not connect to it; grant CONNECT on it, or exclude it", s.identity.user))
		} else if commentsErr != nil {
			into.Failed(place, commentsErr)
		}
	}
	if s.only == "" {
		into.Listed(nil, scope.Complete)
	}
	return nil
}

// comments returns those on the rows of a catalog, or nil if they were not read.
func (s *session) comments(
	ctx context.Context, t *transaction, from, class string, ids ...oid,
) (map[oid]string, error) {
	if !s.config.Brings(bringDescriptions) {
		return nil, nil
	}
	query := fmt.Sprintf(`SELECT objoid, description FROM %s WHERE classoid = '%s'::regclass`, from, class)
	if len(ids) > 0 {
		query += " AND objoid = ANY(" + oidArray(ids) + ")"
	}
	comments := map[oid]string{}
	if err := t.query(ctx, query, func(r row) { comments[r.oid(0)] = r.text(1) }); err != nil {
		return nil, fmt.Errorf("reading its comment: %w", err)
	}
	return comments, nil
}

// labels returns a description and an owner, as far as they were read and are wanted.
func (s *session) labels(comments map[oid]string, id oid, owner string) (labels catalog.Attributes) {
	if comments != nil {
		labels = append(labels, catalog.Attribute{Name: catalog.AttrDescription, Value: comments[id]})
	}
	if s.config.Brings(bringOwners) {
		labels = append(labels, catalog.Attribute{Name: catalog.AttrOwner, Value: owner})
	}
	return labels
}

func (s *session) Read(ctx context.Context, database string, into *catalog.Snapshot) error {
	// A pooler may know the database by another name than the server does.
	onto := cmp.Or(s.only, s.databases[database].raw, database)
	t, err := s.transact(ctx, onto)
	if err != nil {
		return err
	}
	if s.only == "" {
		defer s.drop() // an idle connection would keep the database from being dropped or renamed
	} else {
		defer t.end(ctx)
	}
	if db, listed := s.databases[database]; t.database != database || listed && t.databaseID != db.id {
		return errors.New("another database has taken its name since it was listed")
	}
	r := &reader{session: s, database: database, into: into, onto: onto}
	return r.readChanged(ctx, t)
}

func (s *session) Close() error {
	s.drop()
	return nil
}
