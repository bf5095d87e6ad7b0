package store

import (
	"context"
	"log/slog"
	"math/rand/v2"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"
)

// Jobs is the periodic work for each workspace. Only one replica runs each job.
type Jobs struct {
	Period time.Duration
	// Refresh lists anew the tools of the integrations whose catalogs are cached.
	Refresh func(ctx context.Context, workspace string) error
	Log     *slog.Logger
}

type (
	sweep   struct{}
	refresh struct{ Workspace string }
	retain  struct{ Workspace string }
)

func (sweep) Kind() string   { return "sweep" }
func (refresh) Kind() string { return "refresh" }
func (retain) Kind() string  { return "retention" }

func (p *postgres) migrateJobs(ctx context.Context) error {
	migrator, err := rivermigrate.New(riverpgxv5.New(p.pool), &rivermigrate.Config{Logger: slog.New(slog.DiscardHandler)})
	if err == nil {
		_, err = migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
	}
	return err
}

// RunJobs takes this replica's share of the jobs, until stop is called.
func (s *Store) RunJobs(ctx context.Context, jobs Jobs) (stop func(), err error) {
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(func(ctx context.Context, _ *river.Job[sweep]) error { return s.sweep(ctx, jobs.Period) }))
	river.AddWorker(workers, river.WorkFunc(func(ctx context.Context, job *river.Job[refresh]) error { return jobs.Refresh(ctx, job.Args.Workspace) }))
	river.AddWorker(workers, river.WorkFunc(func(ctx context.Context, job *river.Job[retain]) error {
		w, err := s.Workspace(ctx, job.Args.Workspace)
		if err != nil {
			return err
		}
		return w.Evict(ctx)
	}))
	// Each newly elected leader enqueues a sweep, which is dropped if this period has already had one.
	once := &river.InsertOpts{UniqueOpts: river.UniqueOpts{ByPeriod: jobs.Period}, MaxAttempts: 3}
	client, err := river.NewClient(riverpgxv5.New(s.postgres.pool), &river.Config{
		Workers: workers, Logger: jobs.Log, JobTimeout: 30 * time.Minute, PollOnly: s.postgres.behindPooler,
		Queues: map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: 4}},
		PeriodicJobs: []*river.PeriodicJob{river.NewPeriodicJob(river.PeriodicInterval(jobs.Period),
			func() (river.JobArgs, *river.InsertOpts) { return sweep{}, once }, &river.PeriodicJobOpts{RunOnStart: true})},
	})
	if err == nil {
		err = client.Start(context.WithoutCancel(ctx))
	}
	return func() {
		ctx, cancel := context.WithTimeout(context.Background(), connectTimeout)
		defer cancel()
		_ = client.StopAndCancel(ctx) // what is left undone is done in the next period
	}, err
}

// sweep enqueues the jobs of every workspace, spread over a sixth of the period so that they do not all hit
// an upstream at once.
func (s *Store) sweep(ctx context.Context, period time.Duration) error {
	workspaces, err := s.Workspaces(ctx)
	if err != nil || workspaces == nil {
		return err
	}
	var batch []river.InsertManyParams
	for _, w := range workspaces {
		options := &river.InsertOpts{ScheduledAt: time.Now().Add(rand.N(period / 6)), MaxAttempts: 1} //nolint:gosec // It is only jitter.
		batch = append(batch, river.InsertManyParams{Args: refresh{w.Name}, InsertOpts: options}, river.InsertManyParams{Args: retain{w.Name}, InsertOpts: options})
	}
	_, err = river.ClientFromContext[pgx.Tx](ctx).InsertMany(ctx, batch)
	return err
}
