package mysql_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/connector/internal/try"
	"github.com/stocktake/stocktake/connector/mysql"
	"github.com/stocktake/stocktake/internal/testkit/mysqltest"
	"github.com/stocktake/stocktake/scope"
)

func TestRoutinesTriggersAndEventsCarryLineage(t *testing.T) {
	t.Parallel()
	server := mysqltest.Shared(t)
	server.NewDatabase(t, "books", `CREATE TABLE audit (n int, amount int);
		CREATE PROCEDURE note(k int, v int) INSERT INTO audit VALUES (k, v)`)
	server.NewDatabase(t, "till", `CREATE TABLE sales (id int, total int, tax int, pin int INVISIBLE); CREATE TABLE sums (amount int);
		CREATE TRIGGER noted BEFORE INSERT ON sales FOR EACH ROW BEGIN SET NEW.tax = NEW.total / 5; CALL books.note(NEW.id, NEW.pin); END;
		CREATE PROCEDURE roll() BEGIN
			SET @s = CONCAT('INSERT INTO sums SELECT total FROM ', 'sales WHERE id <> ''it''''s''');
			PREPARE s FROM @s; EXECUTE s;
		END;
		CREATE EVENT nightly ON SCHEDULE EVERY 1 DAY DISABLE DO CALL roll();
		SET sql_mode = 'ANSI_QUOTES';
		CREATE PROCEDURE "quoted"() INSERT INTO "sums" SELECT "tax" FROM "sales"`)
	snapshot := capture(t, server.URL("till"))
	assert.Empty(t, snapshot.Warnings())
	links := func(name string) []string { return try.Links(item(snapshot, "till", name)) }
	assert.Subset(t, links("noted(trigger)"), []string{"sales flows sales total>tax", "sales flows audit id>n pin>amount", ". calls note(procedure)"})
	assert.Contains(t, links("roll(procedure)"), "sales flows sums total>amount id>")
	assert.Contains(t, links("quoted(procedure)"), "sales flows sums tax>amount")
	assert.Equal(t, []string{". calls roll(procedure)"}, links("nightly(event)"))

	hidden := capture(t, server.URLAs("caller", server.NewUser(t, "caller", "REFERENCES, EXECUTE ON till.*"), "till"))
	assert.False(t, item(hidden, "till", "roll(procedure)").ReferencesListed)
	assert.Contains(t, hidden.Warnings()[0], "may not see its SQL")
}

func TestStatementDigests(t *testing.T) {
	t.Parallel()
	server := mysqltest.Fresh(t, "--performance-schema=ON")
	server.NewDatabase(t, "till", "CREATE TABLE a (id int, x int, at date); CREATE TABLE b (id int, y int); CREATE TABLE c (p int, q int, r int)")
	// One at a time: the server makes one digest of statements that are sent together.
	for _, query := range []string{
		"SELECT count(*) FROM till.a JOIN till.b USING (id) WHERE x IN (1, 2) AND at > now() - INTERVAL 1 DAY",
		"SELECT count(*) FROM till.a JOIN till.b USING (id) WHERE x IN (3, 4, 5) AND at > now() - INTERVAL 2 DAY",
		"INSERT INTO till.a VALUES (1, 2, NULL), (3, 4, NULL)",
		"INSERT INTO till.b SELECT DISTINCT id, x FROM till.a",
		"INSERT INTO till.c (p, q, r) SELECT 1, 2, y FROM till.b",
	} {
		server.Exec(t, query)
	}
	config := parse(t, server.URL("till"))
	config.Bring = []string{"queries", "routines"}
	for range 2 { // the second sees the connector's own queries
		snapshot, err := connector.Capture(t.Context(), mysql.Connector{}, config, scope.Filter{})
		require.NoError(t, err)
		assert.Empty(t, snapshot.Warnings())
		a := item(snapshot, "till", "a")
		assert.Equal(t, []string{". joins b id>id"}, try.Links(a))
		assert.Equal(t, "3", a.Attributes.Get(catalog.AttrQueryCount))
		assert.Equal(t, []string{"a flows . id>id x>y"}, try.Links(item(snapshot, "till", "b")))
		assert.Equal(t, []string{"b flows ."}, try.Links(item(snapshot, "till", "c")), "a digest has lost the places of the columns")
	}
}
