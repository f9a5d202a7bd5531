package stocktake_test

import (
	"context"
	"database/sql"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/pgstore"
	"github.com/stocktake/stocktake/catalog/sqlitestore"
	"github.com/stocktake/stocktake/catalog/store"
	"github.com/stocktake/stocktake/internal/engine"
	"github.com/stocktake/stocktake/internal/testkit/pgtest"
)

// openerVariable makes the test binary another process, which opens the store that it names and exits.
const openerVariable = "STOCKTAKE_TEST_OPENER"

type closingStore interface {
	catalog.Store
	io.Closer
}

func openAt(ctx context.Context, location string) (closingStore, error) {
	if strings.HasPrefix(location, "postgres://") {
		return pgstore.Open(ctx, location, pgstore.Options{})
	}
	return sqlitestore.Open(ctx, location)
}

// A rawStore is a store seen as a database.
type rawStore struct {
	*testing.T
	location, prefix string
	db               *sql.DB
}

// onVersion1 runs a test on a SQLite and a PostgreSQL store of version 1, which nothing has opened yet.
func onVersion1(t *testing.T, test func(rawStore)) {
	t.Run("sqlite", func(t *testing.T) {
		path := copyOf(t, v1SQLite)
		db, err := sql.Open("sqlite", path+"?_pragma=busy_timeout(60000)")
		require.NoError(t, err)
		defer db.Close()
		test(rawStore{t, path, "stocktake_", db})
	})
	t.Run("postgres", func(t *testing.T) {
		database := pgtest.Shared(t).NewDatabase(t)
		database.Load(t, v1Postgres)
		test(rawStore{t, database.URL(), "stocktake.", database.Open(t)})
	})
}

func (s rawStore) open() catalog.Store {
	store, err := openAt(s.Context(), s.location)
	require.NoError(s, err)
	s.Cleanup(func() { _ = store.Close() })
	return store
}

func (s rawStore) opener() *exec.Cmd {
	self, err := os.Executable()
	require.NoError(s, err)
	cmd := exec.CommandContext(s.Context(), self)
	cmd.Env, cmd.Stderr = append(os.Environ(), openerVariable+"="+s.location), os.Stderr
	require.NoError(s, cmd.Start())
	return cmd
}

func (s rawStore) try(query string, args ...any) error {
	_, err := s.db.Exec(strings.ReplaceAll(query, "@", s.prefix), args...)
	return err
}

func (s rawStore) number(query string) (n int) {
	require.NoError(s, s.db.QueryRow(strings.ReplaceAll(query, "@", s.prefix)).Scan(&n))
	return n
}

// garble gives the index rows too few and rows too many, as that of another release has.
func (s rawStore) garble() {
	for _, statement := range []string{
		"DELETE FROM @postings WHERE length(term) % 2 = 0 AND length(data) > 0",
		"DELETE FROM @labels WHERE mention % 2 = 0",
	} {
		require.NoError(s, s.try(statement))
	}
	require.NoError(s, s.try("INSERT INTO @postings VALUES ($1, 0, $2)", []byte("#stale"), []byte{1, 0, 1}))
	require.NoError(s, s.try("INSERT INTO @labels VALUES ($1, 1)", []byte("stale")))
}

func (s rawStore) setIndexVersion(version int) {
	require.NoError(s, s.try("UPDATE @postings SET block = $1 WHERE length(data) = 0", version))
}

func (s rawStore) indexVersion() int {
	return s.number("SELECT block FROM @postings WHERE length(data) = 0")
}

// checkIndex compares what the store finds by terms and labels with what its records and mentions say.
func checkIndex(t *testing.T, store catalog.Store) {
	ctx := t.Context()
	want := map[string]map[catalog.ID]uint8{"#stale": {}}
	for _, record := range allRecords(t, store) {
		for _, term := range record.Terms() {
			if want[term.Text] == nil {
				want[term.Text] = map[catalog.ID]uint8{}
			}
			want[term.Text][record.ID] = term.Weight
		}
	}
	require.NoError(t, store.View(ctx, func(r catalog.Reader) error {
		for term, postings := range want {
			got := map[catalog.ID]uint8{}
			found := func(id catalog.ID, weight uint8) { got[id] = weight }
			require.NoError(t, r.Postings(ctx, catalog.TermQuery{Terms: []string{term}}, found))
			require.Equal(t, postings, got, term)
		}
		mentions, err := r.Mentions(ctx, catalog.MentionQuery{})
		require.NotEmpty(t, mentions)
		labelled := map[string][]*catalog.Mention{"stale": nil}
		for _, m := range mentions {
			for _, label := range m.Labels() {
				labelled[label] = append(labelled[label], m)
			}
		}
		for label, all := range labelled {
			got, err := r.Mentions(ctx, catalog.MentionQuery{Labels: []string{label}, Limit: 2})
			require.NoError(t, err)
			require.Equal(t, all[:min(2, len(all))], got, label)
		}
		return err
	}))
}

func TestIndexOfVersion1IsRebuilt(t *testing.T) {
	onVersion1(t, func(s rawStore) {
		s.garble()
		opened := s.open()
		assert.Equal(s, store.IndexVersion, s.indexVersion())
		checkIndex(s.T, opened)
		assert.Error(s, s.try("SELECT key, long_key, value FROM @entries"), "what version 1 does first in each update")
	})
}

func TestNewStoreHasTheVersionOfItsIndex(t *testing.T) {
	database := pgtest.Shared(t).NewDatabase(t)
	s := rawStore{t, database.URL(), "stocktake.", database.Open(t)}
	s.open()
	assert.Equal(t, store.IndexVersion, s.indexVersion())
}

func TestGrantsOutlastAnUpgrade(t *testing.T) {
	database := pgtest.Shared(t).NewDatabase(t)
	database.Load(t, v1Postgres)
	database.Exec(t, `CREATE ROLE onlooker; GRANT USAGE ON SCHEMA stocktake TO onlooker;
		GRANT SELECT ON ALL TABLES IN SCHEMA stocktake TO onlooker`)
	db := database.Open(t)
	_, err := pgstore.New(t.Context(), db, pgstore.Options{})
	require.NoError(t, err)

	db.SetMaxOpenConns(1)
	_, err = db.Exec("SET ROLE onlooker")
	require.NoError(t, err)
	store, err := pgstore.New(t.Context(), db, pgstore.Options{})
	require.NoError(t, err)
	checkIndex(t, store)
}

func TestIndexOfAnotherReleaseIsNeverUsed(t *testing.T) {
	onVersion1(t, func(s rawStore) {
		opened := s.open()
		rewrite := func() error {
			batch := &catalog.Batch{Records: allRecords(s.T, opened)[:1]}
			batch.Records[0].Name += "_renamed"
			return opened.Update(s.Context(), func(w catalog.Writer) error { return w.Write(s.Context(), batch) })
		}

		// An earlier release opens the store while this one runs.
		s.garble()
		s.setIndexVersion(store.IndexVersion - 1)
		checkIndex(s.T, opened)
		require.NoError(s, rewrite())
		assert.Equal(s, store.IndexVersion, s.indexVersion())
		checkIndex(s.T, opened)

		// So does a later one.
		s.garble()
		s.setIndexVersion(store.IndexVersion + 1)
		checkIndex(s.T, opened)
		require.ErrorIs(s, rewrite(), catalog.ErrNewerStore)

		// Starting this one again is a way back from the later one.
		s.open()
		require.NoError(s, rewrite())
		checkIndex(s.T, opened)
	})
}

func TestUpgradeByManyProcessesAtOnce(t *testing.T) {
	onVersion1(t, func(s rawStore) {
		s.garble()
		for _, cmd := range []*exec.Cmd{s.opener(), s.opener(), s.opener(), s.opener()} {
			assert.NoError(s, cmd.Wait())
		}
		assert.Equal(s, store.IndexVersion, s.indexVersion())
		opened := s.open()
		checkIndex(s.T, opened)
		checkWhole(s.T, opened)
	})
}

// addWideTables makes a rebuild long enough to be killed in, with more postings than are buffered.
func (s rawStore) addWideTables(tables int) {
	for n := range tables {
		record := &catalog.Record{Node: store.Node{ID: catalog.RecordID(int64(1000 + n)), Name: fmt.Sprint("t", n)}}
		for range 500 {
			id := engine.NewFieldID(record)
			record.Fields = append(record.Fields, store.Node{ID: id, Parent: record.ID, Name: fmt.Sprint("c", int64(id))})
		}
		head, fields := record.Pack()
		name := []byte(record.Name)
		require.NoError(s, s.try("INSERT INTO @records VALUES ($1, 0, $2, $2, $3, $4)", int64(record.ID), name, head, fields))
	}
}

func TestUpgradeThatIsKilledLosesNothing(t *testing.T) {
	onVersion1(t, func(s rawStore) {
		s.garble()
		s.addWideTables(60)
		const count = "SELECT count(*) FROM @postings"
		old := s.number(count)

		// Each process lives longer than the one before, until one has finished.
		var left []int
		for life, finished := time.Millisecond, false; !finished; life += life/2 + time.Millisecond {
			cmd := s.opener()
			timer := time.AfterFunc(life, func() { _ = cmd.Process.Kill() })
			finished = cmd.Wait() == nil
			require.True(s, finished || !timer.Stop(), "it failed by itself")
			left = append(left, s.number(count))
		}
		whole := left[len(left)-1]
		assert.Greater(s, whole, 60*500)
		assert.Subset(s, []int{old, whole}, left, "the index is the old one or the new one")

		require.NoError(s, s.open().Update(s.Context(), func(w catalog.Writer) error {
			var wide []catalog.ID
			for n := range 60 {
				wide = append(wide, catalog.RecordID(int64(1000+n)))
			}
			return w.Write(s.Context(), &catalog.Batch{RemoveRecords: wide})
		}))
		store := s.open()
		checkIndex(s.T, store)
		checkWhole(s.T, store)
	})
}
