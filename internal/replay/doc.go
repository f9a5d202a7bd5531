// Package replay plays SQL scripts onto a schema in memory, and ends with what a server would hold after
// running them.
//
//	files, err := replay.ReadFolder(ctx, "db/migration", replay.FolderOptions{})
//	schema := replay.New(replay.Options{SQL: sqlparse.Options{Dialect: sqlparse.PostgreSQL, Schema: "public"}})
//	err = schema.Play(ctx, files)
//
// A [Schema] starts empty, or from what a catalogue holds: see [Schema.Load]. [Options.Report] hears of
// every change, with the file and line of its statement.
//
// # Names
//
// Things refer to each other by name. Where a server binds a reference to the thing itself, a rename
// rewrites the name in all that depend on it; where it does not, the name stays and means whatever has it
// at the end. Each statement is read against the schema of its moment. What names a table that only a later
// file makes is read again at the end, as are routines and the scripts that are no migrations.
package replay
