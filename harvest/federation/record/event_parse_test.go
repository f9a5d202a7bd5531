package record_test

import (
	"fmt"
	"log"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/harvest/federation/record"
)

func ExampleParseEvents() {
	events, err := record.ParseEvents([]byte(`{"op": "update", "row": "7", "values": {"credit": 10.5}}
{"op": "delete", "row": "8"}`))
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(events)
	// Output: [{update 7 map[credit:10.5]} {delete 8 map[]}]
}

func TestParseEvents(t *testing.T) {
	const one = `{"op":"delete","row":"7"}`
	for text, count := range map[string]int{"": 0, "[]\n": 0, one: 1, "\r\n[" + one + "," + one + "]": 2, one + "\r\n\r\n" + one: 2} {
		events, err := record.ParseEvents([]byte(text))
		require.NoError(t, err, text)
		assert.Len(t, events, count, text)
	}
	for _, second := range []string{
		"[" + one, "[" + one + ",", "[" + one + ",]", "[" + one + "]" + one, "[" + one + "}", one + "]", one + `{"op"`, one + `{"value":{}}`,
	} {
		events, err := record.ParseEvents([]byte(second))
		require.ErrorIs(t, err, catalog.ErrInvalid, second)
		require.ErrorContains(t, err, "event 2 ", second)
		assert.Empty(t, events, second)
	}
}
