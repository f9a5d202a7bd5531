// Package reconcile works out what a snapshot means for a catalogue. It is pure:
// stored state, a snapshot with its coverage and a policy go in, and records and
// lines come out.
//
// [Diff] compares two snapshots in one call. The rest of the package is the three steps
// beneath it, which package harvest takes so that a million assets go through in little
// memory. A program that embeds a catalogue needs none of them.
//
// # Matching
//
// [Match] pairs what a [Pass] saw with the heads of what is [Stored], by name, native id
// and structure together; what stays in doubt goes to [Propose]. An item whose digest is the
// stored one needs nothing more.
//
// # Planning
//
// The [Plan] then asks for whole records a page at a time, and returns them edited.
// It records an absence only where the coverage says that the pass looked, and it never
// marks or deletes: the asset may yet turn up in a later pass.
//
// # Judging
//
// After the last pass a [Judge] takes the [Finding] of each absence and applies the
// mildest policy among the claimants. It holds a deletion that lacks proof.
package reconcile
