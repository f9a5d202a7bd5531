package sqlite_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/stocktake/stocktake/connector/internal/try"
	"github.com/stocktake/stocktake/connector/sqlite"
)

func TestBytesThatAreNotUTF8CostNothingElse(t *testing.T) {
	path := create(t, "CREATE TABLE caf\xe9 (cl\xe9 INTEGER PRIMARY KEY, other DEFAULT '\xe9');"+
		"CREATE TABLE caf\xe8 (id REFERENCES caf\xe9);"+
		"CREATE VIEW vu\xe9 AS SELECT cl\xe9 FROM caf\xe9; CREATE TABLE fine (id)")
	snapshot := try.Read(t, sqlite.Connector{}, "sqlite:"+path)
	assert.Empty(t, snapshot.Coverage().Gaps())
	assert.Len(t, try.Item(t, snapshot, "main", "caf\uFFFDE9").Fields, 2)
	assert.Equal(t, "cl\uFFFDE9", try.Item(t, snapshot, "main", "caf\uFFFDE8").References[0].Columns[0].To)
	assert.Len(t, try.Item(t, snapshot, "main", "vu\uFFFDE9").Fields, 1)
	assert.Len(t, snapshot.Warnings(), 3)
}
