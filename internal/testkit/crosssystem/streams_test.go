package crosssystem_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/sr"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/connector/kafka"
	events "github.com/stocktake/stocktake/connector/openlineage"
	"github.com/stocktake/stocktake/harvest"
	fake "github.com/stocktake/stocktake/internal/testkit/fake/kafka"
	"github.com/stocktake/stocktake/internal/testkit/rig"
	"github.com/stocktake/stocktake/lineage"
	"github.com/stocktake/stocktake/lineage/openlineage"
)

// streamingJob is the event of a job that fills the field mail of a topic from a field of orders.v1.
func streamingJob(from, field, to, topic string) string {
	return fmt.Sprintf(`{"eventType":"START","eventTime":"2026-03-01T02:00:00Z","producer":"https://example.com/flink",
		"run":{"runId":"01950000-0000-7000-8000-000000000001"},"job":{"namespace":"prod","name":"enrich"},
		"inputs":[{"namespace":%[1]q,"name":"orders.v1"}],
		"outputs":[{"namespace":%[3]q,"name":%[4]q,"facets":{"columnLineage":{"fields":{
			"mail":{"inputFields":[{"namespace":%[1]q,"name":"orders.v1","field":%[2]q}]}}}}}]}`, from, field, to, topic)
}

func TestAJobsDatasetsAreTheClustersTopics(t *testing.T) {
	t.Parallel()
	cluster := fake.StartOpenCluster(t, kfake.NumBrokers(3), kfake.SeedTopics(1, "orders.v1", "contacts"))
	registry := fake.StartRegistry(t)
	registry.Register("orders.v1-value", sr.TypeJSON, `{"properties":{"id":{},"buyer":{"properties":{"email":{}}}}}`)
	registry.Register("contacts-value", sr.TypeProtobuf, `syntax = "proto3"; message Contact { string mail = 1; }`)
	brokers := cluster.ListenAddrs()

	catalogued := func(t *testing.T, order []string, event string) *rig.Rig {
		r := rig.New(t, nil, harvest.Options{Connectors: []connector.Connector{kafka.Connector{}, events.Connector{}}})
		r.Put(harvest.Spec{Code: "bus", URL: "kafka://" + brokers[0] + ",bus.invalid:9092?registry=" + registry.URL})
		r.Put(harvest.Spec{Code: "flink", URL: "openlineage:"})
		intake := r.Harvester.Intake(openlineage.Options{})
		defer func() { require.NoError(t, intake.Close()) }()
		for _, code := range order {
			if code == "bus" {
				require.Equal(t, harvest.Succeeded, r.Sync(code).State)
				continue
			}
			report, err := intake.Import(t.Context(), code, strings.NewReader("["+event+"]"))
			require.NoError(t, err)
			require.Equal(t, openlineage.Report{Stored: 1}, report)
		}
		return r
	}

	const orders, mail = `bus.topics."orders.v1"`, "bus.topics.contacts.mail"
	for name, c := range map[string]struct{ namespace, field string }{
		"another broker":     {"kafka://" + brokers[1], "id"},
		"the usual port":     {"kafka://bus.invalid", "id"},
		"a list":             {"kafka://" + brokers[2] + "," + brokers[0], "id"},
		"with semicolons":    {"kafka://" + brokers[2] + ";" + brokers[1], "id"},
		"a field in a field": {"kafka://" + brokers[0], "buyer.email"},
	} {
		t.Run(name, func(t *testing.T) {
			inEveryOrder(t, []string{"bus", "flink"}, func(t *testing.T, order []string) []string {
				r := catalogued(t, order, streamingJob(c.namespace, c.field, "kafka://"+brokers[0], "contacts"))
				whole := contents(t, r)
				assert.Subset(t, whole, []string{
					orders + " > flink.prod.enrich dictionary", orders + "." + c.field + " > " + mail + " dictionary",
				})
				assert.Contains(t, r.Reached(mail, lineage.WalkOptions{Direction: lineage.Up}), orders+"."+c.field)
				assert.Contains(t, r.Reached(orders, lineage.WalkOptions{Direction: lineage.Down}), "bus.topics.contacts")
				return whole
			})
		})
	}

	t.Run("another cluster's topic of the same name", func(t *testing.T) {
		const other = "kafka://other.invalid:9092"
		r := catalogued(t, []string{"bus", "flink"}, streamingJob(other, "id", other, "contacts"))
		assert.Empty(t, r.Reached(orders, lineage.WalkOptions{Direction: lineage.Down}))
		assert.Equal(t, catalog.Referenced, r.Status(`"`+other+`".contacts`))
	})
}
