package harvest_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/internal/testkit/rig"
	"github.com/stocktake/stocktake/internal/testkit/toy"
)

type observed struct {
	*rig.Rig
	log      bytes.Buffer
	spans    *tracetest.InMemoryExporter
	provider *sdktrace.TracerProvider
}

func observe(t *testing.T, connectors ...connector.Connector) *observed {
	o := &observed{spans: tracetest.NewInMemoryExporter()}
	o.provider = sdktrace.NewTracerProvider(sdktrace.WithSyncer(o.spans))
	o.Rig = rig.New(t, nil, harvest.Options{
		Connectors: connectors, TracerProvider: o.provider,
		Logger: slog.New(slog.NewTextHandler(&o.log, &slog.HandlerOptions{Level: slog.LevelDebug})),
	})
	return o
}

func TestARunAndItsPassesAreLoggedAndTraced(t *testing.T) {
	o := observe(t)
	o.Add("s", catalog.Mark, toy.New("a.p.t(id)", "b.p.t(id)"))
	ctx, request := o.provider.Tracer("host").Start(t.Context(), "request")
	defer request.End()
	run, err := o.Harvester.Sync(ctx, "s", harvest.SyncOptions{})
	require.NoError(t, err)
	passes, err := o.Harvester.Passes(ctx, run.ID)
	require.NoError(t, err)

	assert.Contains(t, o.log.String(), `level=INFO msg="run started" run=1 source=s kind=sync actor=tester`)
	assert.Contains(t, o.log.String(), `level=INFO msg="pass committed" run=1 source=s kind=sync pass=2 pass_kind=catalogue container=b added=4`)
	assert.Contains(t, o.log.String(), `level=INFO msg="run ended" run=1 source=s kind=sync state=succeeded held=0 unread=0 added=9`)
	spans := o.spans.GetSpans()
	require.Len(t, spans, len(passes)+1)
	whole := spans[len(passes)]
	assert.Equal(t, request.SpanContext(), whole.Parent)
	assert.Contains(t, whole.Attributes, attribute.Int("stocktake.added", run.Added))
	for i, pass := range passes {
		assert.Equal(t, whole.SpanContext, spans[i].Parent)
		assert.Contains(t, spans[i].Attributes, attribute.String("stocktake.pass_kind", pass.Kind))
	}
}

func TestAPlanIsLoggedOnlyWhenItIsApplied(t *testing.T) {
	o := observe(t)
	o.Add("s", catalog.Mark, toy.New("a.p.t(id)"))
	preview, err := o.Harvester.Preview(t.Context(), "s", harvest.PreviewOptions{})
	require.NoError(t, err)
	assert.Empty(t, o.log.String())
	assert.Empty(t, o.spans.GetSpans())

	var plan bytes.Buffer
	require.NoError(t, preview.WritePlan(&plan))
	_, err = o.Harvester.SyncPlan(t.Context(), "s", &plan)
	require.NoError(t, err)
	assert.Regexp(t, `(?s)run started.*pass committed.*run ended`, o.log.String())
	assert.NotEmpty(t, o.spans.GetSpans())
}

func TestAQuickScheduleLogsOnlyWhatIsNew(t *testing.T) {
	for _, policy := range []catalog.Policy{catalog.Mark, catalog.Report} {
		o := observe(t)
		world := o.Add("s", policy, toy.New("a.p.t(id)", "a.p.u(id)"))
		_, err := o.Harvester.SetSchedule(t.Context(), harvest.Schedule{Source: "s", When: "every 5 seconds"})
		require.NoError(t, err)
		logOfNextRun := func() string {
			o.log.Reset()
			o.Advance(5 * time.Second)
			require.True(t, work(t.Context(), t, o.Rig, due(t, o.Rig)[0]))
			return o.log.String()
		}
		for range 2 {
			assert.Contains(t, logOfNextRun(), `level=INFO msg="run ended"`)
			logOfNextRun()
			quiet := logOfNextRun()
			assert.Contains(t, quiet, `level=DEBUG msg="run ended"`, policy)
			assert.NotContains(t, quiet, "level=INFO", policy)
			world.Things = slices.DeleteFunc(world.Things, func(x *toy.Thing) bool { return x.Place.String() == "a.p.u" })
		}
	}
}

func TestRunsWhoseProcessFallsSilentAreLoggedUntilGivenUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		o := observe(t)
		o.Add("s", catalog.Mark, toy.New("a.p.t(id)")).BeforeRead = func(ctx context.Context, _ string) error {
			<-ctx.Done()
			return ctx.Err()
		}
		first := orderElsewhere(t, o.Store)
		var working sync.WaitGroup
		for id := first; id < first+3; id++ {
			working.Go(func() { work(t.Context(), t, o.Rig, id) })
			synctest.Wait()
			o.Advance(time.Hour)
			due(t, o.Rig)
			assert.Contains(t, o.log.String(), fmt.Sprintf(`level=ERROR msg="run stalled" run=%s source=s`, id))
		}
		assert.Contains(t, o.log.String(), `msg="run abandoned" run=3 source=s error="its process died 3 times"`)
		_, err := o.Harvester.Stop(t.Context(), first+2)
		require.NoError(t, err)
		working.Wait()
	})
}

// A guarded source is a toy with a password.
type guarded struct{ toy.Connector }

func (g guarded) Describe() connector.Description {
	d := g.Connector.Describe()
	d.Name, d.Settings = "guarded", append(d.Settings, connector.Setting{Name: "password", Secret: true})
	return d
}

func TestFailuresAreLoggedAndTracedWithoutTheSecret(t *testing.T) {
	const password = "correct-horse-battery"
	world := toy.New("a.p.t(id)")
	o := observe(t, guarded{toy.Connector{"s": world}})
	o.Put(harvest.Spec{
		Code: "s", Connector: "guarded", Settings: map[string]string{"world": "s"},
		Secrets: map[string]connector.Secret{"password": password},
	})
	world.BeforeRead = func(context.Context, string) error { return errors.New("refused " + password) }
	_, _ = o.Harvester.Sync(t.Context(), "s", harvest.SyncOptions{})
	assert.Regexp(t, `level=WARN msg="place not read" .*place=a reason=.*refused`, o.log.String())

	o.Put(harvest.Spec{
		Code: "s", Settings: map[string]string{"world": "nowhere"}, Secrets: map[string]connector.Secret{"password": password},
	})
	run, err := o.Harvester.Sync(t.Context(), "s", harvest.SyncOptions{})
	require.Error(t, err)
	assert.Regexp(t, `level=ERROR msg="run failed" run=2 .*state=failed .*error=`, o.log.String())
	spans := o.spans.GetSpans()
	assert.Equal(t, sdktrace.Status{Code: codes.Error, Description: run.Error}, spans[len(spans)-1].Status)
	assert.NotContains(t, o.log.String(), password)
	for _, span := range spans {
		assert.NotContains(t, fmt.Sprint(span.Attributes, span.Events, span.Status), password)
	}
}
