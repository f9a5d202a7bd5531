package harvest_test

import (
	"bufio"
	"context"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/pgstore"
	"github.com/stocktake/stocktake/catalog/sqlitestore"
	"github.com/stocktake/stocktake/connector"
	eventsource "github.com/stocktake/stocktake/connector/openlineage"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/internal/testkit/pgtest"
	"github.com/stocktake/stocktake/internal/testkit/rig"
	"github.com/stocktake/stocktake/internal/testkit/toy"
	"github.com/stocktake/stocktake/lineage/openlineage"
)

var busyKills = flag.Int("kills", 8, "how often to kill a sync amid curation and events")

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

// busyWorldOnDay also has the tables that the events of workOnDay name.
func busyWorldOnDay(day int) *toy.World {
	w := worldOnDay(day)
	w.Origin.Technology = "postgres"
	w.Origin.Addresses = []catalog.Connection{{Technology: "postgres", Host: "warehouse", Port: 5432}}
	for d := range day + 1 {
		for _, db := range []string{"a", "b", "c"} {
			w.Create(fmt.Sprintf("%s.p.daily%d(total%[2]d)", db, d))
		}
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
	r := rig.New(t, openStore(t, os.Getenv("CRASH_STORE")), takingEvents())
	r.Worlds["s"] = worldOnDay(day)
	r.Harvester.SliceAt(1)
	fmt.Println("starting")
	var others sync.WaitGroup
	if os.Getenv("CRASH_BUSY") != "" {
		r.Worlds["s"] = busyWorldOnDay(day)
		others.Go(func() { workOnDay(t, r, day, "child") })
	}
	_, err = r.Harvester.Sync(t.Context(), "s", harvest.SyncOptions{})
	others.Wait()
	require.NoError(t, err)
	fmt.Println("done")
}

// A childSync is a process that has opened the store, and is starting a sync.
type childSync struct {
	*exec.Cmd
	out io.Reader
}

func startSync(t *testing.T, location string, day int, env ...string) childSync {
	child := exec.Command(os.Args[0], "-test.run=^TestSyncToBeKilled$", "-test.v")
	child.Env = slices.Concat(os.Environ(), env, []string{"CRASH_STORE=" + location, fmt.Sprint("CRASH_DAY=", day)})
	pipe, err := child.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, child.Start())
	out := bufio.NewReader(pipe)
	for said := ""; !strings.HasSuffix(said, "starting\n"); {
		line, err := out.ReadString('\n')
		said += line
		require.NoError(t, err, said)
	}
	return childSync{child, out}
}

// killAfter reports whether the child was killed before it finished.
func (c childSync) killAfter(t *testing.T, wait time.Duration) bool {
	time.Sleep(wait)
	_ = c.Process.Kill() // it may have ended
	rest, _ := io.ReadAll(c.out)
	_ = c.Wait()
	require.NotRegexp(t, "FAIL|Error", string(rest))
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

// sharedStores gives the locations of new stores that several processes can open.
func sharedStores() map[string]func(*testing.T) string {
	return map[string]func(*testing.T) string{
		"sqlite":   func(t *testing.T) string { return filepath.Join(t.TempDir(), "store.db") },
		"postgres": func(t *testing.T) string { return pgtest.Shared(t).NewDatabase(t).URL() },
	}
}

func TestKilledAtRandomMomentsEndsTheSame(t *testing.T) {
	const kills = 50
	for name, locate := range sharedStores() {
		t.Run(name, func(t *testing.T) {
			location := locate(t)
			disturbed, calm := rig.New(t, openStore(t, location), harvest.Options{}), newRig(t)
			disturbed.Harvester.SliceAt(1)
			calm.Harvester.SliceAt(1)
			random, window := rand.New(rand.NewPCG(1, 2)), 10*time.Millisecond
			for day, killed := 0, 0; killed < kills; day++ {
				disturbed.Add("s", catalog.Delete, worldOnDay(day))
				calm.Add("s", catalog.Delete, worldOnDay(day))
				// The window follows how long a sync takes on this machine, and reaches a little past it.
				if startSync(t, location, day).killAfter(t, time.Duration(random.Int64N(int64(window)))) {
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

// workOnDay curates and sends events, some of them about tables that the day's sync has yet to add.
// Doing it again changes nothing.
func workOnDay(t *testing.T, r *rig.Rig, day int, who string) {
	intake := r.Harvester.Intake(openlineage.Options{})
	defer intake.Close()
	for _, db := range []string{"a", "b", "c"} {
		for _, place := range []string{"", ".p", ".p.t", ".p.t.id"} {
			tags := catalog.ListEdit{Add: []string{fmt.Sprint(who, day)}}
			_, err := r.Catalog.Annotate(t.Context(), rig.Key("s."+db+place), catalog.Annotation{Tags: tags})
			assert.NoError(t, err)
		}
		event, err := openlineage.Parse(fmt.Appendf(nil, `{
			"eventType": "COMPLETE", "eventTime": "2027-01-01T00:00:00Z", "run": {"runId": "%[1]s-%[2]s-%[3]d"},
			"job": {"namespace": "%[1]s", "name": "%[2]s%[3]d"},
			"inputs": [{"namespace": "postgres://warehouse:5432", "name": "%[2]s.p.t"}],
			"outputs": [{"namespace": "postgres://warehouse:5432", "name": "%[2]s.p.daily%[3]d"}]}`, who, db, day))
		if assert.NoError(t, err) {
			assert.NoError(t, intake.Record(t.Context(), "jobs", event))
		}
	}
}

// With -kills=50 this is the full trial.
func TestKilledAmidCurationAndEventsEndsTheSame(t *testing.T) {
	for name, locate := range sharedStores() {
		t.Run(name, func(t *testing.T) {
			location := locate(t)
			disturbed, calm := rig.New(t, openStore(t, location), takingEvents()), rig.New(t, nil, takingEvents())
			for _, r := range []*rig.Rig{disturbed, calm} {
				r.Put(harvest.Spec{Code: "jobs", URL: "openlineage:"})
				r.Add("s", catalog.Delete, busyWorldOnDay(0))
				r.Sync("s")
			}
			random, window := rand.New(rand.NewPCG(3, 4)), 50*time.Millisecond
			for day, killed := 1, 0; killed < *busyKills; day++ {
				var others sync.WaitGroup
				child := startSync(t, location, day, "CRASH_BUSY=1")
				others.Go(func() { workOnDay(t, disturbed, day, "parent") })
				if child.killAfter(t, time.Duration(random.Int64N(int64(window)))) {
					killed, window = killed+1, window*12/10
				} else {
					window = window * 2 / 3
				}
				others.Wait()
				// What the parent was told is stored must be there. The child's is sent again.
				workOnDay(t, calm, day, "parent")
				for _, r := range []*rig.Rig{disturbed, calm} {
					r.Worlds["s"] = busyWorldOnDay(day)
					workOnDay(t, r, day, "child")
					_, err := r.Harvester.Sync(t.Context(), "s", harvest.SyncOptions{})
					require.NoError(t, err)
				}
				require.Equal(t, sorted(summary(calm)), sorted(summary(disturbed)), "day %d", day)
			}
			assert.Contains(t, disturbed.Links("s"), "jobs.parent.a1 > s.a.p.daily1 dictionary")
			requireGaplessFeed(t, disturbed)
		})
	}
}

func takingEvents() harvest.Options {
	return harvest.Options{Connectors: connector.Set{eventsource.Connector{}}}
}

func sorted(texts []string) []string { return slices.Sorted(slices.Values(texts)) }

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
