// Package overlay lays writes over a view of a store, in memory, and leaves the store as it is.
// Previews and dry runs write to one, so they take no turn and work on a store that can only be read.
package overlay
