package fakesql

import (
	"database/sql"
	"fmt"
	"strings"

	_ "modernc.org/sqlite" // the engine
)

// A DB is a database in memory, for one goroutine at a time.
type DB struct {
	db *sql.DB
}

// Open returns a database with the given tables.
func Open(schema string) *DB {
	db, err := sql.Open("sqlite", ":memory:")
	if err != nil {
		panic(err)
	}
	db.SetMaxOpenConns(1) // another would have another database
	d := &DB{db}
	d.Must(schema)
	return d
}

// Close frees the database.
func (d *DB) Close() { _ = d.db.Close() }

// A Result is the answer to a query, as text.
type Result struct {
	// Types are the declared ones, and are empty for expressions.
	Names, Types []string
	Rows         [][]*string
}

// Query runs a statement that came from a client.
func (d *DB) Query(statement string, args ...any) (*Result, error) {
	rows, err := d.db.Query(statement, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	columns, err := rows.ColumnTypes()
	if err != nil {
		return nil, err
	}
	result := &Result{Rows: [][]*string{}}
	for _, column := range columns {
		result.Names, result.Types = append(result.Names, column.Name()), append(result.Types, column.DatabaseTypeName())
	}
	targets := make([]any, len(columns))
	for rows.Next() {
		cells := make([]*string, len(columns))
		for i := range cells {
			targets[i] = &cells[i]
		}
		if err := rows.Scan(targets...); err != nil {
			return nil, err
		}
		result.Rows = append(result.Rows, cells)
	}
	return result, rows.Err()
}

// Must runs one of the fake's own statements, and returns the first value that it gives.
func (d *DB) Must(statement string, args ...any) string {
	result, err := d.Query(statement, args...)
	if err != nil {
		panic(fmt.Sprintf("fakesql: %v in %s", err, statement))
	}
	if len(result.Rows) == 0 || result.Rows[0][0] == nil {
		return ""
	}
	return *result.Rows[0][0]
}

// Insert adds rows, each with a value for each of the columns. Empty strings become NULL.
func (d *DB) Insert(table, columns string, rows ...[]any) {
	values := make([]string, len(rows))
	for i, row := range rows {
		cells := make([]string, len(row))
		for j, cell := range row {
			switch text, isText := cell.(string); {
			case cell == nil || isText && text == "":
				cells[j] = "NULL"
			case isText:
				cells[j] = Literal(text)
			default:
				cells[j] = fmt.Sprint(cell)
			}
		}
		values[i] = "(" + strings.Join(cells, ",") + ")"
	}
	if len(rows) > 0 {
		d.Must("INSERT INTO " + table + " (" + columns + ") VALUES " + strings.Join(values, ","))
	}
}
