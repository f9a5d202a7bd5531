// Package reconcile compares two snapshots of a system by the rules of a sync. It works on plain
// values, and needs no store.
//
// [Diff] says what was added, changed, renamed or is missing.
//
// [Judge] says what would become of each asset under a filter and a policy, and why. An asset is
// judged only where the second snapshot really looked: an error, a timeout or a narrowed filter is
// never taken for an empty list, and a deletion that lacks proof is held.
//
// Fill the snapshots by hand, as the examples do, or from a live system with connector.Capture.
package reconcile
