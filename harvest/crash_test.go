package harvest_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/pgstore"
	"github.com/stocktake/stocktake/catalog/sqlitestore"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/internal/testkit/pgtest"
	"github.com/stocktake/stocktake/internal/testkit/rig"
	"github.com/stocktake/stocktake/internal/testkit/toy"
)

// worldOnDay is the same in every process. Each day, each database gains, renames and loses a
// table, and the links change with them.
func worldOnDay(day int) *toy.World {
	w := threeDatabases()
	for d := range day + 1 {
		for _, db := range []string{"a", "b", "c"} {
			w.Create(fmt.Sprintf("%s.p.new%d(id, x, y)", db, d)).References = []catalog.Reference{{
				From: catalog.Name{Path: []string{"c", "p", fmt.Sprint("new", d)}}, Relation: catalog.Flows, Columns: []catalog.ColumnPair{{From: "x", To: "y"}},
			}}
			w.Rename(fmt.Sprintf("%s.p.new%d", db, d-1), fmt.Sprintf("%s.p.old%d", db, d-1))
			if db != "a" || d%2 == 0 { // so that some passes are settled, and resuming skips them
				w.Drop(fmt.Sprintf("%s.p.old%d", db, d-3))
			}
		}
		w.Thing("b.p.t").AddColumn(fmt.Sprint("c", d))
	}
	return w
}

func openStore(t *testing.T, location string) catalog.Store {
	var store interface {
		catalog.Store
		io.Closer
	}
	var err error
	if strings.HasPrefix(location, "postgres") {
		store, err = pgstore.Open(t.Context(), location, pgstore.Options{})
	} else {
		store, err = sqlitestore.Open(t.Context(), location)
	}
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, store.Close()) })
	return store
}

// TestSyncToBeKilled is the child process of the test below.
func TestSyncToBeKilled(t *testing.T) {
	day, err := strconv.Atoi(os.Getenv("CRASH_DAY"))
	if err != nil {
		return
	}
	r := rig.New(t, openStore(t, os.Getenv("CRASH_STORE")), harvest.Options{})
	r.Worlds["s"] = worldOnDay(day)
	fmt.Println("starting")
	_, err = r.Harvester.Sync(t.Context(), "s", harvest.SyncOptions{})
	require.NoError(t, err)
	fmt.Println("done")
}

// syncAndKill reports whether the child was killed before it finished.
func syncAndKill(t *testing.T, location string, day int, after time.Duration) bool {
	child := exec.Command(os.Args[0], "-test.run=^TestSyncToBeKilled$")
	child.Env = append(os.Environ(), "CRASH_STORE="+location, fmt.Sprint("CRASH_DAY=", day))
	pipe, err := child.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, child.Start())
	out := bufio.NewReader(pipe)
	first, _ := out.ReadString('\n')
	time.Sleep(after)
	_ = child.Process.Kill() // it may have ended
	rest, _ := io.ReadAll(out)
	_ = child.Wait()
	require.Equal(t, "starting\n", first, string(rest))
	require.NotContains(t, string(rest), "FAIL")
	return !strings.Contains(string(rest), "done")
}

// plainFeed leaves out what differs by the number of runs: their ids and times.
func plainFeed(r *rig.Rig) []catalog.Change {
	feed := r.Feed()
	for i := range feed {
		feed[i].Run, feed[i].At = 0, time.Time{}
	}
	return feed
}

func TestKilledAtRandomMomentsEndsTheSame(t *testing.T) {
	const kills = 50
	for name, locate := range map[string]func(*testing.T) string{
		"sqlite":   func(t *testing.T) string { return filepath.Join(t.TempDir(), "store.db") },
		"postgres": func(t *testing.T) string { return pgtest.Shared(t).NewDatabase(t).URL() },
	} {
		t.Run(name, func(t *testing.T) {
			location := locate(t)
			disturbed, calm := rig.New(t, openStore(t, location), harvest.Options{}), newRig(t)
			random, window := rand.New(rand.NewPCG(1, 2)), 10*time.Millisecond
			for day, killed := 0, 0; killed < kills; day++ {
				disturbed.Add("s", catalog.Delete, worldOnDay(day))
				calm.Add("s", catalog.Delete, worldOnDay(day))
				// The window follows how long a sync takes on this machine, and reaches a little past it.
				if syncAndKill(t, location, day, time.Duration(random.Int64N(int64(window)))) {
					killed, window = killed+1, window*11/10
				} else {
					window = window * 2 / 3
				}
				for _, r := range []*rig.Rig{disturbed, calm} {
					_, err := r.Harvester.Sync(t.Context(), "s", harvest.SyncOptions{})
					require.NoError(t, err, "a dead owner frees its source at once")
				}
				require.Equal(t, calm.Assets(""), disturbed.Assets(""), "day %d", day)
				require.Equal(t, calm.Links(""), disturbed.Links(""), "day %d", day)
			}
			assert.Equal(t, plainFeed(calm), plainFeed(disturbed))
		})
	}
}

func TestDroppedStoreConnectionLosesNothingCommitted(t *testing.T) {
	database := pgtest.Shared(t).NewDatabase(t)
	r, calm := rig.New(t, openStore(t, database.URL()), harvest.Options{}), newRig(t)
	w := r.Add("s", catalog.Mark, threeDatabases())
	calm.Add("s", catalog.Mark, threeDatabases())
	w.BeforeRead = func(_ context.Context, container string) error {
		if container == "c" { // a is committed, and b is being written
			database.Exec(t, "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()")
		}
		return nil
	}
	_, _ = r.Harvester.Sync(t.Context(), "s", harvest.SyncOptions{}) // whether it fails depends on the moment
	assert.Equal(t, catalog.Present, r.Status("s.a.p.t.id"))

	w.BeforeRead = nil
	_, err := r.Harvester.Sync(t.Context(), "s", harvest.SyncOptions{})
	require.NoError(t, err)
	calm.Sync("s")
	assert.Equal(t, summary(calm), summary(r))
}
