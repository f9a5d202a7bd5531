package riverqueue

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"strings"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"github.com/riverqueue/river/rivermigrate"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/internal/engine"
	"github.com/stocktake/stocktake/internal/harvesting"
)

// Options configures a [Queue]. The zero value works.
type Options struct {
	harvest.WorkerOptions
	// Schema holds River's tables, and is made if need be. Each catalogue needs its own. The
	// default is "stocktake_jobs".
	Schema string
}

// A Queue is a [harvest.Queue] shared by every process that opens it on one database.
type Queue struct {
	harvester *harvest.Harvester
	client    *river.Client[*sql.Tx]
	interval  time.Duration
}

var _ harvest.Queue = (*Queue)(nil)

// New prepares River's tables in db, which stays the caller's, and returns the queue.
func New(ctx context.Context, db *sql.DB, h *harvest.Harvester, options Options) (*Queue, error) {
	schema, worker := cmp.Or(options.Schema, "stocktake_jobs"), options.WithDefaults()
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(func(ctx context.Context, job *river.Job[runJob]) error {
		_, err := harvesting.Of(h).Orders.Work(ctx, job.Args.Run)
		return err
	}))
	driver, logger := riverdatabasesql.New(db), (*engine.Core)(h.Catalog()).Logger()
	client, err := river.NewClient(driver, &river.Config{
		Schema: schema, Workers: workers, Logger: logger,
		Queues:     map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: worker.Runs}},
		JobTimeout: -1, // a run has its own heartbeat
		PollOnly:   true, FetchPollInterval: max(worker.Interval/4, river.FetchCooldownDefault),
	})
	if err != nil {
		return nil, fmt.Errorf("the queue: %w", err)
	}
	migrator, err := rivermigrate.New(driver, &rivermigrate.Config{Schema: schema, Logger: logger})
	if err == nil {
		err = migrate(ctx, db, schema, migrator)
	}
	if err != nil {
		return nil, fmt.Errorf("preparing the queue's tables in the schema %s: %w", schema, err)
	}
	return &Queue{harvester: h, client: client, interval: worker.Interval}, nil
}

// migrate holds a lock meanwhile, since replicas often start together and River takes none.
func migrate(ctx context.Context, db *sql.DB, schema string, migrator *rivermigrate.Migrator[*sql.Tx]) error {
	lock, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer lock.Rollback() //nolint:errcheck // it only holds the lock
	if _, err := lock.ExecContext(ctx, "SELECT pg_advisory_xact_lock(hashtext($1))", "stocktake queue "+schema); err != nil {
		return err
	}
	// Asked first, since making a schema takes a right that using one does not.
	var exists bool
	if err := db.QueryRowContext(ctx, "SELECT EXISTS (SELECT FROM pg_namespace WHERE nspname = $1)", schema).Scan(&exists); err != nil {
		return err
	}
	if !exists {
		if _, err := db.ExecContext(ctx, `CREATE SCHEMA "`+strings.ReplaceAll(schema, `"`, `""`)+`"`); err != nil {
			return err
		}
	}
	_, err = migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
	return err
}

type runJob struct {
	Run catalog.Serial `json:"run"`
}

func (runJob) Kind() string { return "stocktake_run" }

// InsertOpts lets every process offer a waiting run, over and over, for one job at a time. A
// job that died with its process is replaced in the next period.
func (runJob) InsertOpts() river.InsertOpts {
	return river.InsertOpts{MaxAttempts: 1, UniqueOpts: river.UniqueOpts{ByArgs: true, ByPeriod: 10 * time.Second}}
}

// Start implements [harvest.Queue].
func (q *Queue) Start(ctx context.Context, code string, options harvest.SyncOptions) (harvest.Run, error) {
	run, err := harvest.NewWorker(q.harvester, harvest.WorkerOptions{}).Start(ctx, code, options)
	if err == nil {
		// The run is stored, so if this fails the next round offers it.
		q.report(ctx, q.offer(ctx, run.ID))
	}
	return run, err
}

func (q *Queue) offer(ctx context.Context, runs ...catalog.Serial) error {
	for _, run := range runs {
		if _, err := q.client.Insert(ctx, runJob{Run: run}, nil); err != nil {
			return err
		}
	}
	return nil
}

func (q *Queue) report(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil {
		(*engine.Core)(q.harvester.Catalog()).Logger().ErrorContext(ctx, "the queue could not use the database", "error", err)
	}
}

// Run implements [harvest.Queue].
func (q *Queue) Run(ctx context.Context) error {
	// When ctx ends, River ends the contexts of its jobs, and so their runs stop.
	if err := q.client.Start(ctx); err != nil {
		return fmt.Errorf("starting the queue: %w", err)
	}
	ticker := time.NewTicker(q.interval)
	defer ticker.Stop()
	for {
		queued, err := harvesting.Of(q.harvester).Orders.Due(ctx)
		q.report(ctx, cmp.Or(err, q.offer(ctx, queued...)))
		select {
		case <-ctx.Done():
			<-q.client.Stopped()
			return nil
		case <-ticker.C:
		}
	}
}
