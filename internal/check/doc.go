// Package check works out what a proposed change would do to a system, from what a catalogue holds of it.
//
// [Play] takes the change as SQL. It reads only the tables that the scripts name and the views on those, so
// its cost does not grow with the catalogue. [Compare] takes the system as it would be afterwards.
//
// Both compare before and after as a sync would, with one difference: a name that is there both times is
// one asset, whatever was swapped behind it, since that is what its readers go by.
package check
