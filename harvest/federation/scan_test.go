package federation_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/harvest/federation"
	"github.com/stocktake/stocktake/harvest/federation/record"
	"github.com/stocktake/stocktake/internal/testkit/rig"
)

func TestDiscoveryPausesAndResumes(t *testing.T) {
	b := newBank(t, nil, federation.Options{PageSize: 4})
	b.addTable(t, "x", 3)
	b.addTable(t, "y", 10)
	b.scan("x")
	_, err := b.hub.Scan(b.ctx, "y", federation.ScanOptions{Notify: func(record.Metrics) { b.set(federation.AdaptorSpec{Name: "y", Paused: new(true)}) }})
	require.ErrorIs(t, err, federation.ErrStopped)
	y := b.adaptor("y")
	assert.Equal(t, record.Discovery, y.Mode)
	assert.Equal(t, record.ScanStopped, y.LastScan.Status)
	assert.Equal(t, record.Metrics{Scanned: 4, Sent: 4, Linked: 3}, y.Metrics)
	_, err = b.hub.Scan(b.ctx, "y", federation.ScanOptions{})
	require.ErrorContains(t, err, "paused")

	b.set(federation.AdaptorSpec{Name: "y", Paused: new(false)})
	scanned := join(t, b.Store, federation.Options{}).scan("y")
	assert.True(t, scanned.Resumed)
	assert.Equal(t, record.Metrics{Scanned: 10, Sent: 10, Linked: 3}, scanned.Metrics)
	assert.Equal(t, scanned.Metrics, b.adaptor("y").Metrics)
	assert.Len(t, b.records(), 10)
}

func TestTheFirstScanRoutesNothingInAnyMode(t *testing.T) {
	b := newBank(t, nil, federation.Options{PageSize: 2})
	b.addTable(t, "x", 5)
	b.goLive("x")
	b.allowAll()
	b.addTable(t, "y", 6).exec("UPDATE people SET city = 'Old'")
	b.set(federation.AdaptorSpec{Name: "y", Mode: record.Standard})
	assert.Zero(t, b.scan("y").Routed+b.scan("y").Routed)
}

func TestAnIncompleteScanDeletesNothing(t *testing.T) {
	pages := -1
	b := newBank(t, nil, federation.Options{PageSize: 10, Drivers: hook(func(string) error {
		if pages--; pages == 0 {
			return errLost
		}
		return nil
	})})
	x, y := b.addTable(t, "x", 30), b.addTable(t, "y", 30)
	b.goLive("x", "y")
	b.allowAll(record.Delete)
	x.exec("DELETE FROM people WHERE id = 1; UPDATE people SET city = 'York' WHERE id = 2")
	pages = 2
	_, err := b.hub.Scan(b.ctx, "x", federation.ScanOptions{})
	require.ErrorIs(t, err, connector.ErrSource)
	assert.Equal(t, record.ScanFailed, b.adaptor("x").LastScan.Status)
	assert.Zero(t, b.scan("x").Removed, "it carried on from the middle")
	assert.Equal(t, 1, b.scan("x").Removed)
	assert.Equal(t, 1, b.deliver())

	x.exec("DELETE FROM people WHERE id > 5")
	assert.Equal(t, 25, b.scan("x").Absent)
	assert.Zero(t, b.deliver())
	must(b.hub.Scan(b.ctx, "x", federation.ScanOptions{AcceptLoss: true}))
	assert.Equal(t, 25, b.deliver())
	assert.Len(t, y.column("SELECT id FROM people"), 4)

	x.exec("DELETE FROM people")
	assert.Equal(t, 4, b.scan("x").Absent, "an empty table is in doubt, however small it was")
}

func TestAValueThatTheSchemaRefusesIsNotRouted(t *testing.T) {
	b := newBank(t, nil, federation.Options{})
	x, y := b.addTable(t, "x", 1), b.addTable(t, "y", 1)
	b.goLive("x", "y")
	b.allowAll()
	x.exec("UPDATE people SET credit = 'plenty', city = 'York'")
	assert.Equal(t, []string{"a value is not routed, as credit is not of type decimal: write it like 1200.5"}, b.scan("x").Warnings)
	b.deliver()
	assert.Equal(t, []string{"York"}, y.column("SELECT city FROM people WHERE credit IS NULL"))
}

func TestScanRefusesWhatItCannotTellApart(t *testing.T) {
	b := newBank(t, nil, federation.Options{PageSize: 2})
	db := newSQLite(t, "CREATE TABLE t (id, number); INSERT INTO t VALUES (1, 'a'), (2, 'b'), (10, 'c'), ('9x', 'd'), (2.5, 'e')")
	b.add(federation.AdaptorSpec{Name: "x", URL: db.url, Table: "t", Columns: values("number")})
	assert.Equal(t, 5, b.scan("x").Scanned, "ids of mixed types")
	db.exec("INSERT INTO t VALUES (2, 'f')")
	_, err := b.hub.Scan(b.ctx, "x", federation.ScanOptions{})
	assert.ErrorContains(t, err, "two rows have the same id")
	b.set(federation.AdaptorSpec{Name: "x", Columns: values("number=nmber")})
	_, err = b.hub.Scan(b.ctx, "x", federation.ScanOptions{})
	assert.ErrorContains(t, err, "no such column")
}

func TestChangingAnAdaptor(t *testing.T) {
	b := newBank(t, nil, federation.Options{})
	b.add(federation.AdaptorSpec{Name: "pg", URL: "postgres://hub:hunter2@127.0.0.1:1/d", Table: "t"})
	assert.Equal(t, 2, b.set(federation.AdaptorSpec{Name: "pg", Table: "s.u"}).ChangeVersion)
	_, err := b.hub.SetAdaptor(b.ctx, federation.AdaptorSpec{Name: "pg", ChangeVersion: 1, Mode: record.Standard})
	assert.ErrorIs(t, err, federation.ErrStale)
	assert.ErrorIs(t, err, catalog.ErrConflict)
	_, err = b.hub.SetAdaptor(b.ctx, federation.AdaptorSpec{Name: "pg", ChangeVersion: 2, URL: "postgres://hub@127.0.0.1:2/d"})
	assert.ErrorContains(t, err, "password must be given again")
	assert.Equal(t, []string{"password"}, b.adaptor("pg").Secrets)
	assert.NotContains(t, b.entries(), "hunter2")

	// Pointed at other rows, it is discovered anew, and nothing queued for the old ones is written.
	x, other := b.addTable(t, "x", 1), newSQLite(t, people+"INSERT INTO people (id, number, city) VALUES (1, 'C77', 'Bath')")
	b.addTable(t, "y", 1)
	b.goLive("x", "y")
	b.allowAll()
	x.exec("UPDATE people SET city = 'York'")
	require.Equal(t, 1, b.scan("x").Routed)
	y := b.set(federation.AdaptorSpec{Name: "y", URL: other.url})
	assert.Equal(t, record.Discovery, y.Mode)
	b.goLive("y")
	assert.Zero(t, b.deliver())
	assert.Len(t, b.record("y:1").Links, 1)
}

func TestTheRowsOfAFormerTableAreNotDeletedElsewhere(t *testing.T) {
	b := newBank(t, nil, federation.Options{PageSize: 2})
	b.addTable(t, "x", 5)
	b.addTable(t, "y", 5)
	b.goLive("x", "y")
	b.allowAll(record.Delete)
	b.set(federation.AdaptorSpec{Name: "y", URL: newSQLite(t, people+"INSERT INTO people (id, number) VALUES (1, 'C1'), (2, 'C2'), (3, 'C3')").url})
	_, err := b.hub.Scan(b.ctx, "y", federation.ScanOptions{Notify: func(record.Metrics) { b.set(federation.AdaptorSpec{Name: "y"}) }})
	require.ErrorIs(t, err, federation.ErrStopped)
	b.goLive("y")
	assert.Equal(t, record.Metrics{Scanned: 3, Removed: 2}, b.scan("y").Metrics)
}

func TestKeyRotationCoversRecords(t *testing.T) {
	b := pair(t)
	newKey := harvest.NewSecretKey()
	withKeys := func(keys ...harvest.SecretKey) *harvest.Harvester {
		return harvest.New(b.Catalog, harvest.Options{Keyring: harvest.Keys(keys)})
	}
	must(withKeys(newKey, testKeys[0]).Reseal(b.ctx))
	_, _, err := federation.New(withKeys(newKey), federation.Options{}).Locate(b.ctx, "a", "1")
	assert.NoError(t, err)
	_, _, err = federation.New(withKeys(testKeys[0]), federation.Options{}).Locate(b.ctx, "a", "1")
	assert.ErrorContains(t, err, "another key")

	bare := federation.New(rig.New(t, nil, harvest.Options{}).Harvester, federation.Options{})
	_, err = bare.PutDomain(b.ctx, "customer", customerFields())
	assert.ErrorIs(t, err, harvest.ErrNoKeyring)
}

func TestFilesStayInTheAllowedFolders(t *testing.T) {
	b, allowed := newBank(t, nil, federation.Options{}), t.TempDir()
	outside := b.addTable(t, "x", 1)
	server := federation.New(harvest.New(b.Catalog, harvest.Options{Keyring: testKeys, Folders: []string{allowed}}), federation.Options{Drivers: drivers()})
	_, err := server.Scan(b.ctx, "x", federation.ScanOptions{})
	assert.ErrorIs(t, err, catalog.ErrDenied)
	require.NoError(t, os.Symlink(strings.TrimPrefix(outside.url, "sqlite:"), filepath.Join(allowed, "link.csv")))
	_, err = server.AddAdaptor(b.ctx, federation.AdaptorSpec{Name: "y", Domain: "customer", Zone: "bank", URL: "csv:" + filepath.Join(allowed, "link.csv")})
	assert.ErrorIs(t, err, catalog.ErrDenied)
}
