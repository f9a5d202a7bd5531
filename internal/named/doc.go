// Package named says which tables and columns SQL names, by its text alone.
//
// Links cannot tell that. They leave out what is no longer there and what moves no data, such as the
// column that an UPDATE sets to a constant, and give no columns both when none is used and when none is known.
package named
