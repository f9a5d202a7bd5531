package lineage_test

import (
	"bytes"
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/lineage"
)

// The values are made by reflection, so a field that is added and not written fails this.
func TestWriteJSONAgreesWithEncodingJSON(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		trace := rapid.Make[lineage.Trace]().Draw(t, "trace")
		trace.Stops, trace.Links = append([]lineage.Stop{}, trace.Stops...), append([]catalog.Link{}, trace.Links...)
		for i := range trace.Stops {
			if rapid.Bool().Draw(t, "gone") {
				trace.Stops[i].MissingSince = time.UnixMicro(rapid.Int64Range(0, 1<<52).Draw(t, "since")).UTC()
			}
		}
		for i := range trace.Links {
			trace.Links[i].Claimants = append([]string{}, trace.Links[i].Claimants...)
		}
		want, err := json.Marshal(trace)
		require.NoError(t, err)
		var got bytes.Buffer
		require.NoError(t, trace.WriteJSON(&got))
		require.JSONEq(t, string(want), got.String())
	})
}
