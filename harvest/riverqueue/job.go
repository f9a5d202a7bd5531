package riverqueue

import (
	"context"
	"sync"
	"time"

	"github.com/riverqueue/river"

	"github.com/stocktake/stocktake/catalog"
)

// offerPeriod is how long a job keeps another for the same run from being inserted.
const offerPeriod = 10 * time.Second

type runJob struct {
	Catalogue string         `json:"catalogue,omitempty"`
	Run       catalog.Serial `json:"run"`
}

func (runJob) Kind() string { return "stocktake_run" }

// InsertOpts lets every process offer a waiting run, over and over, for one job at a time. A
// job that died with its process is replaced in the next period.
func (runJob) InsertOpts() river.InsertOpts {
	return river.InsertOpts{MaxAttempts: 1, UniqueOpts: river.UniqueOpts{ByArgs: true, ByPeriod: offerPeriod}}
}

// A service is a catalogue while its queue is run.
type service struct {
	// work runs a run, which stops when the queue does.
	work func(catalog.Serial)
	jobs sync.WaitGroup
}

// serve has the jobs of a catalogue passed to work, until done is called, which waits for them.
func (c *Client) serve(name string, work func(catalog.Serial)) (done func(), err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.served[name] != nil {
		return nil, catalog.Errorf(catalog.ErrConflict,
			"the queue of the catalogue %q is running already: give each catalogue a name of its own", name)
	}
	s := &service{work: work}
	c.served[name] = s
	return func() {
		c.mu.Lock()
		delete(c.served, name)
		c.mu.Unlock()
		s.jobs.Wait()
	}, nil
}

func (c *Client) work(_ context.Context, job *river.Job[runJob]) error {
	c.mu.Lock()
	s := c.served[job.Args.Catalogue]
	if s != nil {
		s.jobs.Add(1)
		defer s.jobs.Done()
	}
	c.mu.Unlock()
	switch {
	case s != nil:
		s.work(job.Args.Run)
	case time.Since(job.CreatedAt) < offerPeriod:
		// Another process may serve the catalogue. If so, it offers the run again once this job is gone.
		return river.JobSnooze(c.dispatcher.Interval / 4)
	}
	return nil
}
