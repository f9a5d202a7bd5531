package federation

import (
	"context"

	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/harvest/federation/record"
	"github.com/stocktake/stocktake/reconcile/match"
)

// EventsURL is the URL of an adaptor that has no driver: its system calls [Hub.Send] with its
// changes, and [Hub.Collect] for those of others.
const EventsURL = "events:"

const eventsDriver = "events"

// A Driver reaches the rows of one kind of system. It is safe for concurrent use. No error of a
// driver or its sessions may hold a value or an id of a row, since errors are stored and logged.
type Driver interface {
	Describe() Description
	// Parse reads an adaptor's URL, as [connector.Connector.Parse] does a source's.
	Parse(url string) (connector.Config, error)
	// Open signs in, and fails if the table or one of its columns is not there.
	Open(ctx context.Context, table Table) (Session, error)
}

// A Description is what a driver says of itself.
type Description struct {
	// Description gives at least its name, URL schemes and settings.
	connector.Description
	// ReadOnly is set if nothing can be routed to such a system.
	ReadOnly bool
	// Place, set if a URL leads to many tables, returns one's key below its system in the catalogue.
	Place func(settings map[string]string, table string) ([]string, error)
}

// A Table says which rows a session is for.
type Table struct {
	Config   connector.Config
	Name     string
	IDColumn string
	Columns  []Column

	keys []match.Field
}

// A Column is where a system keeps a field.
type Column struct {
	Name  string
	Field record.Field
}

// A Session is an open [Table]. Its methods are called one at a time, and return soon after
// their context ends.
type Session interface {
	// Scan returns up to limit rows from a cursor: empty at first, and then the Next of the page
	// before, which may have come from an earlier session. A failure is never a short page.
	Scan(ctx context.Context, cursor string, limit int) (Page, error)
	// Read returns the row with the given id, or nil if there is none.
	Read(ctx context.Context, row string) (record.Values, error)
	// Write applies a change. Applying it twice must be the same as once, and a change to a row
	// that has gone is no failure. It changes or deletes only a row that passes [Table.CheckRow].
	Write(ctx context.Context, write record.Write) (record.Receipt, error)
	Close() error
}

// A Page is some of a table's rows.
type Page struct {
	Rows []Row
	// Next is empty after the last row. It is stored encrypted.
	Next     string
	Warnings []string
}

// A Row is an id, which is unique in its table and never changes, and the values of the fields.
type Row struct {
	ID     string
	Values record.Values
}
