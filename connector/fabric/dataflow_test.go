package fabric

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWhichQueriesOfADataflowAreTables(t *testing.T) {
	const mashup = `section Section1;
		shared Staged = 1; shared Folded = 1; shared Off = 1; shared off = 1; shared Hidden = 1; shared Unlisted = 1;
		shared Sent = 1; shared Sent_DataDestination = 1; shared Server = "db" meta [IsParameterQuery = true];`
	const metadata = `{"queriesMetadata": {
		"staged": {"queryName": "Staged"}, "FOLDED": {"loadEnabled": false}, "Off": {"loadEnabled": false}, "off": {},
		"hidden": {"isHidden": true}, "Sent": {"loadEnabled": false}}}`
	answer, err := json.Marshal(map[string]any{"definition": map[string]any{"parts": []map[string]any{
		{"path": "mashup.pq", "payload": []byte(mashup)}, {"path": "queryMetadata.json", "payload": []byte(metadata)},
	}}})
	require.NoError(t, err)
	var d definition
	require.NoError(t, json.Unmarshal(answer, &d))
	model, err := d.dataflow()
	require.NoError(t, err)
	var names []string
	for _, table := range model.Tables {
		names = append(names, table.Name)
	}
	assert.Equal(t, []string{"Sent", "Staged", "Unlisted", "off"}, names)
}
