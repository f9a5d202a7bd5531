package mysql_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/connector/internal/try"
	"github.com/stocktake/stocktake/connector/mysql"
	"github.com/stocktake/stocktake/internal/testkit/mysqltest"
	"github.com/stocktake/stocktake/scope"
)

func TestAnEngineThatKeepsNoCountGivesNone(t *testing.T) {
	server := mysqltest.Shared(t)
	server.NewDatabase(t, "counts", `
		CREATE TABLE flat (id int NOT NULL) ENGINE CSV; INSERT INTO flat VALUES (1), (2), (3);
		CREATE TABLE plain (id int) ENGINE MyISAM; INSERT INTO plain VALUES (1), (2), (3);
		CREATE TABLE vacant (id int); FLUSH TABLES flat`)
	snapshot := capture(t, server.URL("counts"))
	for table, want := range map[string]string{"flat": "", "plain": "3", "vacant": "0"} {
		assert.Equal(t, want, try.Item(t, snapshot, "counts", table).Attributes.Get(catalog.AttrRowCount), table)
	}
}

// The server's UTF-8 admits half of a surrogate pair.
func TestBytesThatAreNotUTF8CostNothingElse(t *testing.T) {
	const half, shown = "\xed\xa0\x80", "\uFFFDED\uFFFDA0\uFFFD80"
	server := mysqltest.Shared(t)
	server.NewDatabase(t, "garbled", strings.ReplaceAll("CREATE TABLE `t~` (id int);"+
		"CREATE TABLE wide (`c~` int COMMENT '~', other binary(1) DEFAULT 0xE9);"+
		"CREATE VIEW `v~` AS SELECT id FROM `t~`; CREATE TABLE fine (id int)", "~", half))
	snapshot := capture(t, server.URL("garbled"))
	assert.Empty(t, snapshot.Coverage().Gaps())
	assert.Len(t, try.Item(t, snapshot, "garbled", "wide").Fields, 2)
	assert.Contains(t, try.Item(t, snapshot, "garbled", "v"+shown).Query.SQL, "t"+shown)
	assert.Len(t, snapshot.Warnings(), 3)

	place := scope.Place{"garbled", "t" + shown}
	assert.Len(t, try.Item(t, try.Read(t, mysql.Connector{}, server.URL("garbled"), place.String()), place...).Fields, 1)
}
