package sqlstore

// A Dialect holds what differs between databases.
type Dialect struct {
	// Driver is the name by which sqlx knows the style of placeholders.
	Driver string
	// Prefix stands before the name of every table.
	Prefix string
	// Types replaces the words in braces in the schema: pairs of old and new.
	Types []string
	// Tuning is run after the tables are created.
	Tuning string

	// BeginView and BeginUpdate start a transaction, in one round trip.
	// BeginUpdate also takes the lock by which updates take turns.
	BeginView, BeginUpdate string
	// TryLock, if set, takes that lock instead, and selects whether it did. An update that
	// did not get it gives its connection back while it waits.
	TryLock string
	// AwaitLock goes with TryLock. It waits briefly in the database's own queue, and then fails as Busy.
	AwaitLock string
	// Busy reports whether an error asks to try again shortly. It may be nil.
	Busy func(error) bool

	// InNumbers and InBytes return the test, with one placeholder, that a column
	// is in a list, and the list as its argument.
	InNumbers func([]int64) (test, arg string)
	InBytes   func([][]byte) (test, arg string)
	// Contains is the test that the column in place of %s holds the bytes of a placeholder.
	Contains string

	// Literal, if set, appends an int64, a []byte or a list as SQL. Small writes then share a round trip.
	Literal func(to []byte, value any) []byte
	// RowsPerInsert is how many rows one INSERT carries.
	RowsPerInsert int
	// Copy is set if the driver runs COPY FROM STDIN as lib/pq does.
	Copy bool
}
