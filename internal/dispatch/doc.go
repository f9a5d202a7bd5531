// Package dispatch starts the runs of any number of catalogues when they are due.
//
// Each catalogue has a goroutine that looks at its store and then sleeps until a schedule is due, a
// run ends, or a notification comes. So an idle catalogue costs no queries. What must happen is
// always read from the store: a notification only says when to look, and a rare look without one
// makes up for any that was lost.
package dispatch
