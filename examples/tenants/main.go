// Tenants keeps a catalogue for each customer of a service, all on one pgx pool and with one worker.
//
//	DATABASE_URL=postgres://localhost/service STOCKTAKE_KEY=$(openssl rand -base64 32) go run ./examples/tenants \
//		acme 10.1.0.0/16 postgres://reader@10.1.0.5/shop \
//		globex 10.2.0.0/16 postgres://reader@10.2.0.9/crm
//
// Each tenant has a name, the network that its sources may reach, and a database to catalogue.
package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"log/slog"
	"net"
	"net/netip"
	"os"
	"os/signal"
	"slices"
	"sync"
	"syscall"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"go.opentelemetry.io/otel"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/pgstore"
	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/connector/postgres"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/lineage"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

func run(args []string) error {
	if len(args) == 0 || len(args)%3 != 0 {
		return errors.New("give NAME NETWORK URL for each tenant")
	}
	key, err := harvest.ParseSecretKey(os.Getenv("STOCKTAKE_KEY"))
	if err != nil {
		return fmt.Errorf("$STOCKTAKE_KEY: %w", err)
	}
	pool, err := pgxpool.New(context.Background(), os.Getenv("DATABASE_URL"))
	if err != nil {
		return err
	}
	defer pool.Close()
	s := newService(pool, key)
	defer s.running.Wait()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	for tenant := range slices.Chunk(args, 3) {
		network, err := netip.ParsePrefix(tenant[1])
		if err != nil {
			return err
		}
		if _, err := s.add(ctx, tenant[0], network, tenant[2]); err != nil {
			return err
		}
	}
	<-ctx.Done()
	return nil
}

// A service has what all tenants share.
type service struct {
	db      *sql.DB
	key     harvest.SecretKey
	worker  *harvest.SharedWorker
	running sync.WaitGroup
}

func newService(pool *pgxpool.Pool, key harvest.SecretKey) *service {
	// One *sql.DB for all, so that they share one connection to listen on.
	return &service{db: stdlib.OpenDBFromPool(pool), key: key, worker: harvest.NewSharedWorker(harvest.WorkerOptions{})}
}

// add opens a tenant's catalogue, and keeps it current until ctx ends.
func (s *service) add(ctx context.Context, name string, network netip.Prefix, url string) (*harvest.Harvester, error) {
	store, err := pgstore.New(ctx, s.db, pgstore.Options{Schema: "tenant_" + name})
	if err != nil {
		return nil, err
	}
	c := catalog.New(store, catalog.Options{Resolver: lineage.Resolver{}, Logger: slog.With("tenant", name)})
	h := harvest.New(c, harvest.Options{
		// A tenant's sources get nothing of this process: no credentials, no files, and only their own network.
		Connectors: connector.Set{postgres.Connector{Dial: within(network)}}, Folders: []string{},
		Keyring: harvest.Keys{s.key}, TracerProvider: otel.GetTracerProvider(),
	})
	_, err = h.Apply(ctx, harvest.Config{
		Sources:   []harvest.Spec{{Code: "db", URL: url}},
		Schedules: []harvest.Schedule{{Source: "db", When: "every 2 seconds"}},
	}, harvest.ApplyOptions{})
	if err != nil {
		return nil, err
	}
	s.running.Go(func() { _ = s.worker.For(h).Run(ctx) }) // it returns only nil
	return h, nil
}

// within returns a dialer that reaches only one network. It checks addresses after the look-up, so
// a host's name is no way round.
func within(network netip.Prefix) connector.DialFunc {
	dialer := net.Dialer{Control: func(_, address string, _ syscall.RawConn) error {
		if to, err := netip.ParseAddrPort(address); err != nil || !network.Contains(to.Addr()) {
			return fmt.Errorf("outside the tenant's network %s: %w", network, fs.ErrPermission)
		}
		return nil
	}}
	return dialer.DialContext
}
