package microsoft

import (
	"cmp"
	"database/sql"
	"errors"
	"slices"
	"time"

	_ "modernc.org/sqlite" // the engine behind the fake's SQL endpoints
)

const systemTables = `
ATTACH ':memory:' AS sys;
ATTACH ':memory:' AS queryinsights;
CREATE TABLE queryinsights.exec_requests_history (database_name, login_name, command, status, start_time);
ATTACH ':memory:' AS INFORMATION_SCHEMA;
CREATE TABLE sys.schemas (schema_id, name);
CREATE TABLE sys.objects (object_id, schema_id, name, type TEXT COLLATE RTRIM);
CREATE TABLE sys.sql_modules (object_id, definition);
CREATE TABLE INFORMATION_SCHEMA.COLUMNS (TABLE_SCHEMA, TABLE_NAME, COLUMN_NAME, ORDINAL_POSITION, IS_NULLABLE, DATA_TYPE,
	CHARACTER_MAXIMUM_LENGTH, NUMERIC_PRECISION, NUMERIC_SCALE)`

// OpenSQL returns a database with the system views of a store's SQL endpoint, which runs the
// queries that it is sent. It does not speak TDS.
func (s *Server) OpenSQL(host, database, token string) (*sql.DB, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	w := first(s.tenant.Workspaces, func(w *Workspace) bool { return w.SQLHost() == host && !w.NoRole })
	if w == nil || s.verify(token, SQLResource) != nil {
		return nil, errors.New("login failed")
	}
	store := first(w.Items, func(i *Item) bool { return i.Name == database })
	if store == nil {
		return nil, errors.New("no such database")
	}
	db, err := sql.Open("sqlite", ":memory:")
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	run := func(statement string, args ...any) {
		if err == nil {
			_, err = db.Exec(statement, args...)
		}
	}
	run(systemTables)
	for _, r := range store.Requests {
		run(`INSERT INTO queryinsights.exec_requests_history VALUES (?, ?, ?, ?, ?)`, store.Name, r.Login,
			sql.NullString{String: r.SQL, Valid: !s.tenant.Viewer}, cmp.Or(r.Status, "Succeeded"),
			time.Now().UTC().AddDate(0, 0, -r.DaysAgo).Format(time.DateTime))
	}
	var schemas []string
	for id, t := range append([]*Table{{Schema: "queryinsights", Name: "exec_requests_history", SQL: "internal"}}, store.Tables...) {
		if !slices.Contains(schemas, t.schema()) {
			run(`INSERT INTO sys.schemas VALUES (?, ?)`, len(schemas), t.schema())
			schemas = append(schemas, t.schema())
		}
		kind := "U "
		if t.SQL != "" {
			kind = "V "
			run(`INSERT INTO sys.sql_modules VALUES (?, ?)`, id, sql.NullString{String: t.SQL, Valid: !s.tenant.Viewer})
		}
		run(`INSERT INTO sys.objects VALUES (?, ?, ?, ?)`, id, slices.Index(schemas, t.schema()), t.Name, kind)
		for i, c := range t.Columns {
			run(`INSERT INTO INFORMATION_SCHEMA.COLUMNS VALUES (?, ?, ?, ?, 'YES', 'varchar', 8000, NULL, NULL)`, t.schema(), t.Name, c.Name, i+1)
		}
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}
