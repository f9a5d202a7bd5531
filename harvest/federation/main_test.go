package federation_test

import (
	"context"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/connector/mysql"
	"github.com/stocktake/stocktake/connector/postgres"
	"github.com/stocktake/stocktake/connector/sqlite"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/harvest/federation"
	"github.com/stocktake/stocktake/harvest/federation/csvfile"
	"github.com/stocktake/stocktake/harvest/federation/mysqltable"
	"github.com/stocktake/stocktake/harvest/federation/pgtable"
	"github.com/stocktake/stocktake/harvest/federation/record"
	"github.com/stocktake/stocktake/harvest/federation/sqlitetable"
	"github.com/stocktake/stocktake/internal/testkit/rig"
)

func TestMain(m *testing.M) {
	if path := os.Getenv(childStore); path != "" {
		deliverAndHang(path)
	}
	m.Run()
}

var testKeys = harvest.Keys{{1, 2, 3}}

func drivers() []federation.Driver {
	return []federation.Driver{pgtable.New(postgres.Connector{}), mysqltable.New(mysql.Connector{}), sqlitetable.New(), csvfile.New()}
}

// A bank is a hub with the domain customer and the zone bank. It fails its test on any error.
type bank struct {
	*rig.Rig
	t   rig.T
	ctx context.Context
	hub *federation.Hub
}

func customerFields() []record.Field {
	return []record.Field{
		{Name: "name", Key: "name"}, {Name: "email", Key: "email"}, {Name: "phone", Key: "phone"},
		{Name: "number", Key: "id"}, {Name: "city"}, {Name: "credit", Type: record.Decimal},
	}
}

// join returns a bank over a store that another has set up, as a second process would.
func join(t rig.T, store catalog.Store, options federation.Options) *bank {
	r := rig.New(t, store, harvest.Options{Keyring: testKeys, Connectors: []connector.Connector{postgres.Connector{}, mysql.Connector{}, sqlite.Connector{}}})
	if options.Drivers == nil {
		options.Drivers = drivers()
	}
	return &bank{Rig: r, t: t, ctx: t.Context(), hub: federation.New(r.Harvester, options)}
}

func newBank(t rig.T, store catalog.Store, options federation.Options) *bank {
	b := join(t, store, options)
	must(b.hub.PutDomain(b.ctx, "customer", customerFields()))
	must(b.hub.PutZone(b.ctx, record.Zone{Name: "bank"}))
	return b
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (b *bank) add(spec federation.AdaptorSpec) {
	if spec.Domain = "customer"; spec.Zone == "" {
		spec.Zone = "bank"
	}
	must(b.hub.AddAdaptor(b.ctx, spec))
}

func (b *bank) addEvents(names ...string) {
	for _, name := range names {
		b.add(federation.AdaptorSpec{Name: name, URL: federation.EventsURL, Mode: record.Standard})
	}
}

func (b *bank) adaptor(name string) record.Adaptor { return must(b.hub.Adaptor(b.ctx, name)) }

func (b *bank) set(spec federation.AdaptorSpec) record.Adaptor {
	spec.ChangeVersion = b.adaptor(spec.Name).ChangeVersion
	return must(b.hub.SetAdaptor(b.ctx, spec))
}

func (b *bank) allowAll(ops ...record.Op) {
	for _, direction := range []record.Direction{record.Outbound, record.Inbound} {
		must(b.hub.AddRule(b.ctx, record.Rule{Zone: "bank", Direction: direction, Ops: ops}))
	}
}

func (b *bank) scan(name string) federation.Scanned {
	return must(b.hub.Scan(b.ctx, name, federation.ScanOptions{}))
}

func (b *bank) deliver() (delivered int) {
	for _, report := range must(b.hub.Deliver(b.ctx, federation.DeliverOptions{Retry: true})) {
		require.Empty(b.t, report.Error)
		delivered += report.Delivered
	}
	return delivered
}

// values reads "name=Robin, city=Leeds".
func values(text string) record.Values {
	all := record.Values{}
	for pair := range strings.SplitSeq(text, ", ") {
		field, value, _ := strings.Cut(pair, "=")
		all[field] = value
	}
	return all
}

// put sends an event about ADAPTOR:ROW: a delete, if it has no values.
func (b *bank) put(at, text string) federation.Outcome {
	name, row, _ := strings.Cut(at, ":")
	event := record.Event{Op: record.Delete, Row: row}
	if text != "" {
		event.Op, event.Values = record.Update, values(text)
	}
	return must(b.hub.Send(b.ctx, name, []record.Event{event}, federation.SendOptions{}))
}

func (b *bank) locate(at string) (record.RowLink, record.Entity) {
	name, row, _ := strings.Cut(at, ":")
	l, r, err := b.hub.Locate(b.ctx, name, row)
	require.NoError(b.t, err, at)
	return l, r
}

func (b *bank) link(at string) record.RowLinkID { l, _ := b.locate(at); return l.ID }

func (b *bank) record(at string) record.Entity { _, r := b.locate(at); return r }

func (b *bank) records() []record.Entity {
	return rig.All(b.t, b.hub.Records(b.ctx, federation.Query{}))
}

// collect applies an events adaptor's outbox, and returns it as text.
func (b *bank) collect(name string) (texts []string) {
	for {
		writes := must(b.hub.Collect(b.ctx, name, 0))
		if len(writes) == 0 {
			return texts
		}
		var receipts []record.Receipt
		for _, w := range writes {
			texts = append(texts, fmt.Sprintf("%s %s %v", w.Op, w.Row, map[string]string(w.Values)))
			receipts = append(receipts, record.Receipt{Delivery: w.Delivery, Row: "new" + w.Values["number"]})
		}
		require.NoError(b.t, b.hub.Acknowledge(b.ctx, name, receipts))
	}
}

// A database is one that a test changes as its own users would.
type database struct {
	*sql.DB
	url string
}

func newSQLite(t testing.TB, statements string) database {
	path := filepath.Join(t.TempDir(), "rows.db")
	db := database{must(sql.Open("sqlite", path+"?_pragma=busy_timeout(5000)&_pragma=synchronous(off)")), "sqlite:" + path}
	t.Cleanup(func() { db.Close() })
	db.exec(statements)
	return db
}

func (db database) exec(statements string) { must(db.Exec(statements)) }

// column returns the first column of a query.
func (db database) column(query string) (all []string) {
	rows := must(db.Query(query))
	defer rows.Close()
	for rows.Next() {
		var text sql.NullString
		all = append(all, must(&text, rows.Scan(&text)).String)
	}
	return must(all, rows.Err())
}

const people = `CREATE TABLE people (id INTEGER PRIMARY KEY, name TEXT, email TEXT, phone TEXT, number TEXT, city TEXT, credit NUMERIC);`

// addTable adds an SQLite table whose rows have the numbers C1, C2 and so on, and the city Leeds.
func (b *bank) addTable(t testing.TB, name string, rows int) database {
	db := newSQLite(t, people+fmt.Sprintf(`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < %d)
		INSERT INTO people (id, number, city) SELECT i, 'C' || i, 'Leeds' FROM n`, rows))
	b.add(federation.AdaptorSpec{Name: name, URL: db.url, Table: "people"})
	return db
}

// goLive discovers adaptors, and puts them in standard mode.
func (b *bank) goLive(names ...string) {
	for _, name := range names {
		b.scan(name)
		b.set(federation.AdaptorSpec{Name: name, Mode: record.Standard})
	}
}

// hooked is a driver whose sessions call back after each page and each write.
type hooked struct {
	federation.Driver
	after func(what string) error
}

func (h hooked) Open(ctx context.Context, table federation.Table) (federation.Session, error) {
	session, err := h.Driver.Open(ctx, table)
	return hookedSession{session, h.after}, err
}

type hookedSession struct {
	federation.Session
	after func(what string) error
}

func (s hookedSession) Scan(ctx context.Context, cursor string, limit int) (federation.Page, error) {
	return must(s.Session.Scan(ctx, cursor, limit)), s.after("scan")
}

func (s hookedSession) Write(ctx context.Context, write record.Write) (record.Receipt, error) {
	return must(s.Session.Write(ctx, write)), s.after("write")
}

func hook(after func(what string) error) (all []federation.Driver) {
	for _, d := range drivers() {
		all = append(all, hooked{d, after})
	}
	return all
}
