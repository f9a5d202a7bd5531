package model

// An Effect says what becomes of an asset when another is dropped or changed.
type Effect string

// The effects, the worst first.
const (
	Breaks Effect = "breaks" // it names the thing, or is a view, a routine or a report on something that breaks
	Stale  Effect = "stale"  // it is a table that something broken fills, or it reads such a table
	Refers Effect = "refers" // it has a foreign key to the thing, or only lists it, as a dbt source does
)
