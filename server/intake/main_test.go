package intake_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/pgstore"
	"github.com/stocktake/stocktake/catalog/sqlitestore"
	"github.com/stocktake/stocktake/connector"
	source "github.com/stocktake/stocktake/connector/openlineage"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/internal/testkit/pgtest"
	"github.com/stocktake/stocktake/internal/testkit/rig"
	"github.com/stocktake/stocktake/lineage/openlineage"
	"github.com/stocktake/stocktake/server/intake"
)

func TestMain(m *testing.M) {
	if location := os.Getenv(childStore); location != "" {
		serveUntilKilled(location)
	}
	pgtest.Main(m)
}

// newLocation returns the place for a new store of a kind. Both flush each commit to the disk.
func newLocation(t testing.TB, kind string) string {
	if kind == "sqlite" {
		return filepath.Join(t.TempDir(), "catalog.db")
	}
	return pgtest.Fresh(t, "fsync=on", "full_page_writes=on").NewDatabase(t).URL()
}

type closingStore interface {
	catalog.Store
	io.Closer
}

func openStore(location string) (closingStore, error) {
	if strings.HasPrefix(location, "postgres") {
		return pgstore.Open(context.Background(), location, pgstore.Options{})
	}
	return sqlitestore.Open(context.Background(), location)
}

func open(t testing.TB, location string) catalog.Store {
	store, err := openStore(location)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, store.Close()) })
	return store
}

// A site is a catalogue with the source ol, behind a server on loopback.
type site struct {
	*rig.Rig
	intake   *openlineage.Intake
	handler  http.Handler
	url, key string
}

func newSite(t testing.TB, store catalog.Store, options intake.Options) *site {
	s := &site{Rig: rig.New(t, store, harvest.Options{Connectors: []connector.Connector{source.Connector{}}})}
	s.Put(harvest.Spec{Code: "ol", URL: "openlineage:"})
	var err error
	s.key, err = s.Harvester.NewIntakeKey(t.Context(), "ol")
	require.NoError(t, err)
	s.intake = s.Harvester.Intake(openlineage.Options{})
	s.handler = intake.New(s.intake, options)
	server := httptest.NewServer(s.handler)
	t.Cleanup(func() {
		server.Close()
		require.NoError(t, s.intake.Close())
	})
	s.url = server.URL + "/api/v1/lineage"
	return s
}

const clients = 8

func newClient(t testing.TB) *http.Client {
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: clients}}
	t.Cleanup(client.CloseIdleConnections)
	return client
}

func post(client *http.Client, url, key string, body []byte, header ...string) (status int, answer string, err error) {
	request, err := http.NewRequest(http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return 0, "", err
	}
	request.Header.Set("Authorization", "Bearer "+key)
	for ; len(header) > 1; header = header[2:] {
		request.Header.Set(header[0], header[1])
	}
	response, err := client.Do(request)
	if err != nil {
		return 0, "", err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	return response.StatusCode, string(text), err
}

func runID(n int) string { return fmt.Sprintf("%08x-0000-7000-8000-%012d", n, n) }

// taskEvent returns an event of 4.6 KB, as Airflow sends when a task that runs SQL completes.
func taskEvent(run, job int) []byte {
	at := time.Date(2026, 1, 1, 0, 0, run, 0, time.UTC).Format(time.RFC3339)
	return fmt.Appendf(nil, taskTemplate, at, runID(run), job)
}

const (
	stamp = `"_producer":"https://github.com/apache/airflow/tree/providers-openlineage/2.3.0","_schemaURL":"https://openlineage.io/spec/facets/1-1-1/Facet.json#/$defs/Facet"`
	input = `"namespace":"postgres://db.example.com:5432","name":"shop.sales.orders_%[3]d"`
	from  = `{"inputFields":[{` + input + `,"transformations":[{"type":"DIRECT","subtype":"IDENTITY"}],"field":`

	schema = `"schema":{` + stamp + `,"fields":[{"name":"id","type":"int8"},{"name":"client_id","type":"int8"},` +
		`{"name":"placed_at","type":"timestamp"},{"name":"total","type":"numeric"},{"name":"currency","type":"varchar"}]},` +
		`"dataSource":{` + stamp + `,"name":"postgres://db.example.com:5432","uri":"postgres://db.example.com:5432/shop"}`

	taskTemplate = `{"eventType":"COMPLETE","eventTime":"%[1]s","producer":"https://github.com/apache/airflow/tree/providers-openlineage/2.3.0",` +
		`"schemaURL":"https://openlineage.io/spec/2-0-2/OpenLineage.json#/$defs/RunEvent","run":{"runId":"%[2]s","facets":{` +
		`"nominalTime":{` + stamp + `,"nominalStartTime":"%[1]s"},` +
		`"parent":{` + stamp + `,"run":{"runId":"%[2]s"},"job":{"namespace":"airflow","name":"daily"}},` +
		`"processing_engine":{` + stamp + `,"name":"Airflow","version":"2.10.5"},` +
		`"airflow":{` + stamp + `,"dag":{"dag_id":"daily","schedule_interval":"0 2 * * *"},"dagRun":{"run_id":"scheduled__%[1]s"},` +
		`"task":{"operator_class":"SQLExecuteQueryOperator","task_id":"load_%[3]d","retries":2,"conn_id":"warehouse","autocommit":false,` +
		`"trigger_rule":"all_success","priority_weight":1,"queue":"default","depends_on_past":false}}}},` +
		`"job":{"namespace":"airflow","name":"daily.load_%[3]d","facets":{` +
		`"jobType":{` + stamp + `,"integration":"AIRFLOW","jobType":"TASK","processingType":"BATCH"},` +
		`"ownership":{` + stamp + `,"owners":[{"name":"finance"}]},` +
		`"sql":{` + stamp + `,"query":"INSERT INTO mart.orders_%[3]d SELECT id, client_id, placed_at, total, currency FROM sales.orders_%[3]d"}}},` +
		`"inputs":[{` + input + `,"facets":{` + schema + `}}],` +
		`"outputs":[{"namespace":"postgres://db.example.com:5432","name":"shop.mart.orders_%[3]d","facets":{` + schema + `,"columnLineage":{` + stamp + `,"fields":{` +
		`"id":` + from + `"id"}]},"client_id":` + from + `"client_id"}]},"placed_at":` + from + `"placed_at"}]},"total":` + from + `"total"}]}}}}}]}`
)
