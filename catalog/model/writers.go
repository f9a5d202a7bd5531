package model

// A Restriction is a way in which a table comes to refuse writes that it took before.
type Restriction string

// The restrictions. See [Line.BreaksWriters].
const (
	RestrictRequired Restriction = "required_column" // a new NOT NULL column that nothing fills in
	RestrictNotNull  Restriction = "not_null"        // a column no longer takes NULL
	RestrictDefault  Restriction = "dropped_default" // a column is no longer filled in
	RestrictEnum     Restriction = "enum_value"      // a value was removed or renamed
	RestrictUnique   Restriction = "unique"          // a new key, unique index or exclusion constraint
	RestrictCheck    Restriction = "check"           // a new check constraint, or one with another condition
)
