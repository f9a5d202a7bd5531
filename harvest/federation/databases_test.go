package federation_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/pgstore"
	"github.com/stocktake/stocktake/catalog/sqlitestore"
	"github.com/stocktake/stocktake/connector/mysql"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/harvest/federation"
	"github.com/stocktake/stocktake/harvest/federation/record"
	"github.com/stocktake/stocktake/internal/testkit/mysqltest"
	"github.com/stocktake/stocktake/internal/testkit/pgtest"
	"github.com/stocktake/stocktake/internal/testkit/rig"
)

const childStore = "FEDERATION_TEST_STORE"

// deliverAndHang is a child process that stops for good between a write and its receipt.
func deliverAndHang(path string) {
	ctx := context.Background()
	h := harvest.New(catalog.New(must(sqlitestore.Open(ctx, path)), catalog.Options{}), harvest.Options{Keyring: testKeys})
	hub := federation.New(h, federation.Options{Drivers: hook(func(string) error {
		fmt.Println("written")
		must(io.ReadAll(os.Stdin))
		os.Exit(1)
		return nil
	})})
	must(hub.Deliver(ctx, federation.DeliverOptions{}))
	os.Exit(1)
}

func newStore(t testing.TB) (store *sqlitestore.Store, path string) {
	path = filepath.Join(t.TempDir(), "stocktake.db")
	store = must(sqlitestore.Open(t.Context(), path))
	t.Cleanup(func() { store.Close() })
	return store, path
}

func TestRealDatabases(t *testing.T) {
	pg, maria := pgtest.Fresh(t, "fsync=off"), mysqltest.Fresh(t)
	newPostgres := func(t *testing.T, statements string) database {
		db := pg.NewDatabase(t)
		db.Exec(t, statements)
		return database{db.Open(t), db.URL()}
	}
	newMariaDB := func(t *testing.T, statements string) database {
		maria.NewDatabase(t, "lending", statements)
		c := mysql.Connector{}
		db := must(c.OpenDB(t.Context(), must(c.Describe().Complete(must(c.Parse(maria.URL("lending")))))))
		t.Cleanup(func() { db.Close() })
		return database{db, maria.URL("lending")}
	}

	t.Run("one customer in three", func(t *testing.T) {
		oneCustomer(t, newPostgres(t, `
			CREATE TABLE customers (id serial PRIMARY KEY, full_name text, email text, phone text, city text, credit numeric(9,2));
			INSERT INTO customers VALUES (31, 'Ashgrove, Robin', 'robin@ashgrove.example', '+44 7700 900123', 'Leeds', 100),
				(32, 'Pell, Morgan', 'morgan@pell.example', '+44 7700 900999', 'York', 5);
			CREATE TABLE writes (n serial);
			CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO writes DEFAULT VALUES; RETURN NULL; END';
			CREATE TRIGGER note AFTER INSERT OR UPDATE OR DELETE ON customers EXECUTE FUNCTION note()`,
		), newMariaDB(t, `
			CREATE TABLE borrowers (loan bigint PRIMARY KEY, surname text, tel text, cust_id varchar(20), town text, credit decimal(9,3));
			INSERT INTO borrowers VALUES (7001, 'Ashgrove', '44 7700 900123', 'CN-558201', 'Leeds', 100), (7002, 'Okoro', '44 7700 900456', 'CN-558202', 'Bath', 1);
			CREATE TABLE writes (n int);
			CREATE TRIGGER note AFTER UPDATE ON borrowers FOR EACH ROW INSERT INTO writes VALUES (1)`,
		), newSQLite(t, `
			CREATE TABLE cards (card TEXT PRIMARY KEY, cust_id TEXT, city TEXT, credit NUMERIC);
			INSERT INTO cards VALUES ('card-90417', 'CN-558201', 'Leeds', 100), ('card-90418', 'CN-777777', 'Hull', 2);
			CREATE TABLE writes (n);
			CREATE TRIGGER note AFTER UPDATE ON cards BEGIN INSERT INTO writes VALUES (1); END`))
	})

	t.Run("nothing connects around Dial", func(t *testing.T) {
		const one = people + "INSERT INTO people (id, number) VALUES (1, 'C1')"
		nothingConnectsAroundDial(t, newPostgres(t, one), newMariaDB(t, one))
	})

	t.Run("a policy that hides a row from writers", func(t *testing.T) {
		db := pg.NewDatabase(t)
		db.Exec(t, people+`INSERT INTO people (id, number) VALUES (1, 'C1'); CREATE ROLE hub LOGIN PASSWORD 'hunter2'; GRANT ALL ON people TO hub;
			ALTER TABLE people ENABLE ROW LEVEL SECURITY; CREATE POLICY look ON people FOR SELECT USING (true)`)
		b := newBank(t, nil, federation.Options{})
		b.add(federation.AdaptorSpec{Name: "pg", URL: pg.URLAs("hub", "hunter2", db.Name), Table: "people"})
		b.addEvents("shop")
		b.goLive("pg")
		b.allowAll()
		b.put("shop:1", "number=C1, city=York")
		assert.Contains(t, must(b.hub.Deliver(b.ctx, federation.DeliverOptions{}))[0].Error, "ignored the change")
		assert.Zero(t, b.scan("pg").Routed)
	})

	t.Run("hostile names and values, and every type", func(t *testing.T) {
		store := must(pgstore.Open(t.Context(), pg.NewDatabase(t).URL(), pgstore.Options{}))
		defer store.Close()
		everyDialect(t, store, map[string]database{
			"pg": newPostgres(t, `CREATE TABLE "a""b`+"`"+`; --" ("i d" bigserial PRIMARY KEY, number text, "no?te$1" varchar(30) NOT NULL DEFAULT '',
				vip boolean, born date, seen timestamptz, credit numeric(12,2)); SELECT setval(pg_get_serial_sequence('"a""b`+"`"+`; --"', 'i d'), 9007199254740992)`),
			"maria": newMariaDB(t, "CREATE TABLE `a\"b``; --` (`i d` bigint AUTO_INCREMENT PRIMARY KEY, number text, `no?te$1` varchar(30) NOT NULL DEFAULT '',"+
				"vip boolean, born date, seen timestamp(6) NULL, credit decimal(12,2)) AUTO_INCREMENT = 9007199254740993 CHARSET utf8mb4"),
			"lite": newSQLite(t, "CREATE TABLE `a\"b``; --` (`i d` INTEGER PRIMARY KEY, number, `no?te$1` TEXT NOT NULL DEFAULT '' CHECK (length(`no?te$1`) <= 30),"+
				"vip BOOLEAN, born DATE, seen DATETIME, credit REAL)"),
		})
	})
}

func oneCustomer(t *testing.T, service, loans, atm database) {
	store, path := newStore(t)
	b := newBank(t, store, federation.Options{})
	for name, db := range map[string]database{"service": service, "loans": loans, "atm": atm} {
		must(b.hub.PutZone(b.ctx, record.Zone{Name: name}))
		b.Put(harvest.Spec{Code: name, URL: db.url})
		b.Sync(name)
	}
	b.add(federation.AdaptorSpec{Name: "service", Zone: "service", URL: service.url, Table: "customers", Priority: new(1),
		Columns: values("name=full_name, email, phone, city, credit")})
	b.add(federation.AdaptorSpec{Name: "loans", Zone: "loans", URL: loans.url, Table: "borrowers", IDColumn: "loan",
		Columns: values("name=surname, phone=tel, number=cust_id, city=town, credit")})
	b.add(federation.AdaptorSpec{Name: "atm", Zone: "atm", URL: atm.url, Table: "cards", IDColumn: "card", Columns: values("number=cust_id, city, credit")})
	for _, rule := range []record.Rule{
		{Zone: "service", Direction: record.Outbound}, {Zone: "service", Direction: record.Inbound},
		{Zone: "loans", Direction: record.Outbound}, {Zone: "loans", Direction: record.Inbound, Fields: []string{"phone", "city", "credit"}},
		{Zone: "atm", Direction: record.Outbound}, {Zone: "atm", Direction: record.Inbound, Fields: []string{"city"}},
	} {
		must(b.hub.AddRule(b.ctx, rule))
	}
	writes := func() string {
		return fmt.Sprint(service.column("SELECT count(*) FROM writes"), loans.column("SELECT count(*) FROM lending.writes"), atm.column("SELECT count(*) FROM writes"))
	}
	settle := func() {
		for range 3 {
			for _, name := range []string{"service", "loans", "atm"} {
				b.scan(name)
			}
			b.deliver()
		}
	}

	// Discovery links the three, and writes nothing although the rules would allow it.
	settle()
	service.exec("UPDATE customers SET city = 'Selby' WHERE id = 31")
	settle()
	require.Equal(t, "[1] [0] [0]", writes(), "only the test's own")
	found := rig.All(t, b.hub.Records(b.ctx, federation.Query{Keys: values("email=Robin@Ashgrove.example")}))
	require.Len(t, found, 1)
	var links []string
	for _, l := range found[0].Links {
		links = append(links, fmt.Sprint(l.Row, " ", l.Asset[0], ".", l.Asset[len(l.Asset)-1], " ", l.Why.Basis))
	}
	require.Equal(t, []string{"card-90417 atm.cards rule", "7001 loans.borrowers rule", "31 service.customers score"}, links)
	assert.Len(t, b.records(), 4)

	// A scored link carries nothing until a person confirms it.
	b.goLive("service", "loans", "atm")
	service.exec("UPDATE customers SET city = 'Otley' WHERE id = 31")
	settle()
	require.Equal(t, "[2] [0] [0]", writes())
	must(b.hub.Merge(b.ctx, b.link("service:31"), b.link("loans:7001")))

	service.exec("UPDATE customers SET full_name = 'Ashgrove, Robin J', phone = '+44 7700 900321', city = 'Harrogate', credit = 250.5 WHERE id = 31")
	dry := must(b.hub.Scan(b.ctx, "service", federation.ScanOptions{DryRun: true}))
	require.Len(t, dry.Routes, 2)
	assert.Equal(t, "[city] [credit]", fmt.Sprint(dry.Routes[0].Fields, dry.Routes[0].Withheld))
	assert.Equal(t, "[phone city credit] [name]", fmt.Sprint(dry.Routes[1].Fields, dry.Routes[1].Withheld))
	require.Zero(t, b.adaptor("loans").Waiting)
	require.Equal(t, 2, b.scan("service").Routed)

	noBytes := func() {
		for _, file := range must(filepath.Glob(path + "*")) {
			for _, secret := range []string{"Ashgrove", "ashgrove", "7700 900", "7700900", "558201", "90417", "Harrogate"} {
				assert.NotContains(t, string(must(os.ReadFile(file))), secret, file)
			}
		}
	}
	noBytes()
	killWhileDelivering(t, path, 2)
	require.Equal(t, "[3] [1] [1]", writes())
	assert.True(t, must(b.hub.Deliver(b.ctx, federation.DeliverOptions{}))[0].Busy, "the dead process has its lease yet")
	b.Advance(time.Minute)
	settle() // whose scans see the writes before their receipts do

	assert.Equal(t, "[3] [1] [1]", writes(), "each was written once, and nothing came back")
	assert.Equal(t, []string{"Ashgrove|+44 7700 900321|Harrogate|250.500", "Okoro|44 7700 900456|Bath|1.000"},
		loans.column("SELECT concat_ws('|', surname, tel, town, credit) FROM lending.borrowers ORDER BY loan"))
	assert.Equal(t, []string{"Harrogate|100", "Hull|2"}, atm.column("SELECT city || '|' || credit FROM cards ORDER BY card"))
	for name, want := range map[string]string{"service": "2 0 0", "loans": "0 1 0", "atm": "0 1 0"} {
		a := b.adaptor(name)
		assert.Equal(t, want, fmt.Sprint(a.Metrics.Routed, a.Metrics.Delivered, a.Waiting), "routed, delivered and waiting at %s", name)
	}
	assert.Equal(t, found[0].ID, b.record("atm:card-90417").ID)

	var assembled []string
	for _, taken := range must(b.hub.Assemble(b.ctx, found[0].ID)).Fields {
		assembled = append(assembled, taken.Value+" from "+taken.From.Adaptor())
	}
	assert.Equal(t, []string{
		"Ashgrove, Robin J from service", "robin@ashgrove.example from service", "+44 7700 900321 from service",
		"CN-558201 from atm", "Harrogate from service", "250.5 from service",
	}, assembled)
	noBytes()
}

// killWhileDelivering sends SIGKILL to a child once it has made so many writes and noted none.
func killWhileDelivering(t *testing.T, store string, writes int) {
	child := exec.CommandContext(t.Context(), must(os.Executable()))
	child.Env, child.Stderr = append(os.Environ(), childStore+"="+store), os.Stderr
	defer must(child.StdinPipe()).Close()
	lines := bufio.NewScanner(must(child.StdoutPipe()))
	require.NoError(t, child.Start())
	for range writes {
		require.True(t, lines.Scan(), "the child ended early")
	}
	require.NoError(t, child.Process.Kill())
	require.Error(t, child.Wait())
}

func everyDialect(t *testing.T, store catalog.Store, databases map[string]database) {
	b := join(t, store, federation.Options{PageSize: 1})
	must(b.hub.PutZone(b.ctx, record.Zone{Name: "bank"}))
	must(b.hub.PutDomain(b.ctx, "customer", []record.Field{
		{Name: "number", Key: "id"}, {Name: "note"}, {Name: "vip", Type: record.Boolean}, {Name: "born", Type: record.Date},
		{Name: "seen", Type: record.Timestamp}, {Name: "credit", Type: record.Decimal},
	}))
	b.addEvents("shop")
	b.allowAll(record.Ops()...)
	for name, db := range databases {
		b.add(federation.AdaptorSpec{Name: name, URL: db.url, Table: catalog.Key{"a\"b`; --"}.String(), IDColumn: "i d",
			Columns: values("number, note=no?te$1, vip, born, seen, credit")})
		b.goLive(name)
	}
	everywhere := func(row, want string) {
		t.Helper()
		b.deliver()
		for name := range databases {
			assert.Zero(t, b.scan(name).Sent, "an echo from %s", name)
			b.set(federation.AdaptorSpec{Name: name, Priority: new(1)})
			got := record.Values{}
			for _, taken := range must(b.hub.Assemble(b.ctx, b.record(row).ID)).Fields {
				if taken.From.Adaptor() == name {
					got[taken.Field] = taken.Value
				}
			}
			assert.Equal(t, values(want), got, name)
			b.set(federation.AdaptorSpec{Name: name, Priority: new(0)})
		}
	}
	const first = `number=4711, note='); DROP TABLE t; -- \' 🙂, vip=true, born=1990-02-01, seen=2024-01-31T09:30:00.25Z, credit=1000000.5`
	b.put("shop:1", first)
	b.put("shop:2", "number=4712")
	b.put("shop:2", "vip=false") // which must wait for the row to be made
	everywhere("shop:1", first)
	everywhere("shop:2", "number=4712, vip=false")
	b.put("shop:1", "note=, born=, vip=no, seen=2024-06-01T12:00:00+02:00")
	everywhere("shop:1", "number=4711, vip=false, seen=2024-06-01T10:00:00Z, credit=1000000.5")

	// A write that is refused holds up its own record and no other, and its error holds no value.
	b.put("shop:1", "note=Ashgrove is far too long a note for that column")
	b.put("shop:1", "credit=7")
	b.put("shop:2", "credit=8")
	for _, report := range must(b.hub.Deliver(b.ctx, federation.DeliverOptions{})) {
		assert.Equal(t, "1 1 2", fmt.Sprint(report.Delivered, report.Failed, report.Waiting), report.Adaptor)
		assert.Contains(t, report.Error, "writing")
		assert.NotContains(t, report.Error, "Ashgrove")
		require.NoError(t, b.hub.Discard(b.ctx, report.Adaptor, rig.All(t, b.hub.Outbox(b.ctx, report.Adaptor, 0, 1))[0].ID))
	}
	everywhere("shop:1", "number=4711, vip=false, seen=2024-06-01T10:00:00Z, credit=7")

	b.put("shop:1", "")
	everywhere("shop:2", "number=4712, vip=false, credit=8")
	for name := range databases {
		assert.Equal(t, 1, b.scan(name).Scanned, name)
	}
	assert.Len(t, b.records(), 1)
}
