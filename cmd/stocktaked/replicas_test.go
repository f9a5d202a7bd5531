package main

import (
	"fmt"
	"io"
	"net"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/internal/testkit/pgtest"
)

// A gate is a way to a database that can be shut, so that runs are known to be under way.
type gate struct {
	url     string
	shut    sync.RWMutex
	waiting atomic.Int32
}

func newGate(t *testing.T, db *pgtest.Database) *gate {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { listener.Close() })
	address, err := url.Parse(db.URL())
	require.NoError(t, err)
	target := address.Host
	address.Host = listener.Addr().String()
	g := &gate{url: address.String()}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go g.pass(client, target)
		}
	}()
	return g
}

func (g *gate) pass(client net.Conn, target string) {
	defer client.Close()
	g.waiting.Add(1)
	g.shut.RLock()
	g.waiting.Add(-1)
	g.shut.RUnlock()
	server, err := net.Dial("tcp", target)
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(server, client)
		server.Close()
	}()
	_, _ = io.Copy(client, server)
}

func newShop(t *testing.T) *gate {
	db := pgtest.Shared(t).NewDatabase(t)
	db.Exec(t, "CREATE TABLE orders (id int)")
	return newGate(t, db)
}

func count(runs []harvest.Run, state harvest.RunState) (n int) {
	for _, run := range runs {
		if run.State == state {
			n++
		}
	}
	return n
}

func TestARunThatIsShutDownIsCarriedOnAtTheNextStart(t *testing.T) {
	eachStore(t, func(t *testing.T, store string) {
		shop := newShop(t)
		shop.shut.Lock()
		first := launch(t, "--store", store).ready()
		first.addSource("shop", shop.url)
		first.do("POST /sources/shop/sync", "")
		eventually(t, "the run connects", func() bool { return shop.waiting.Load() > 0 })
		first.shutDown()

		shop.shut.Unlock()
		second := launch(t, "--store", store).ready()
		second.token = first.token
		eventually(t, "the run is carried on", func() bool { return second.runs()[0].State == harvest.Succeeded })
		runs := second.runs()
		require.Len(t, runs, 2)
		assert.Equal(t, harvest.Stopped, runs[1].State)
	})
}

func TestNoRunDoublesOrIsLostWhenAReplicaIsKilled(t *testing.T) {
	const sources, runsEach = 30, 3
	isolate(t)
	shop, store := newShop(t), pgtest.Shared(t).NewDatabase(t).URL()
	var replicas []*daemon
	for range 3 {
		replicas = append(replicas, launch(t, "--store", store, "--runs", fmt.Sprint(runsEach)))
	}
	token := ""
	for _, replica := range replicas {
		require.False(t, replica.ready().token != "" && token != "", "two made an administrator")
		token += replica.token
	}
	for _, replica := range replicas {
		replica.token = token
	}
	for i := range sources {
		replicas[i%3].addSource(fmt.Sprint("s", i), shop.url)
		replicas[i%3].do(fmt.Sprintf("PUT /sources/s%d/schedule", i), `{"when":"@every 2s"}`)
	}
	d := replicas[0]
	eventually(t, "runs succeed", func() bool { return count(d.runs(), harvest.Succeeded) >= sources/2 })

	// Once every slot of every replica waits at the gate, the one that dies has runs.
	shop.shut.Lock()
	eventually(t, "all are busy", func() bool {
		connecting := slices.DeleteFunc(d.runs(), func(r harvest.Run) bool { return r.State != harvest.Running || r.Progress.Phase == "queued" })
		return len(connecting) == 3*runsEach && shop.waiting.Load() >= 3*runsEach
	})
	replicas[2].kill()
	killed := time.Now()
	shop.shut.Unlock()
	eventually(t, "every source has had a run that fell due since", func() bool {
		since := map[string]bool{}
		for _, run := range d.runs() {
			if run.State == harvest.Succeeded && run.Due.After(killed) {
				since[run.Source] = true
			}
		}
		return len(since) == sources
	})
	for i := range sources {
		d.do(fmt.Sprintf("DELETE /sources/s%d/schedule", i), "")
	}
	eventually(t, "all have ended", func() bool { return count(d.runs(), harvest.Running) == 0 })

	runs := d.runs()
	require.Less(t, len(runs), 1000)
	assert.Equal(t, runsEach, count(runs, harvest.Stalled))
	assert.Equal(t, len(runs)-runsEach, count(runs, harvest.Succeeded))
	successes, added, previous := map[string]int{}, map[string]int{}, map[string]harvest.Run{}
	for _, run := range slices.Backward(runs) {
		due := fmt.Sprint(run.Source, " ", run.Due)
		successes[due] += count([]harvest.Run{run}, harvest.Succeeded)
		added[run.Source] += run.Added
		assert.False(t, run.Started.Before(previous[run.Source].Ended), "runs %s and %s overlap", previous[run.Source].ID, run.ID)
		previous[run.Source] = run
	}
	for due, n := range successes {
		assert.Equal(t, 1, n, "successful runs of %s", due)
	}
	for source, n := range added {
		assert.Equal(t, 5, n, "assets added by %s", source)
	}
	t.Logf("%d runs for %d due times", len(runs), len(successes))
}
