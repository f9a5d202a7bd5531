// Package plan works out what a snapshot means for a catalogue, in steps that let a million assets go
// through in little memory. It writes nothing itself.
//
// # Matching
//
// [Match] pairs the items of an [Input] with the heads of what is [Stored], by name, native id and
// structure together. An item whose digest is the stored one needs nothing more.
//
// # Planning
//
// The [Plan] then asks for whole records a page at a time, and returns them edited. It records an absence
// only where the coverage says that the pass looked, and it never marks or deletes: the asset may yet turn
// up in a later pass.
//
// # Proposing and judging
//
// After the last pass, [Propose] pairs what went with what came where the signs leave doubt. A [Judge] takes
// the [Finding] of each absence, applies the mildest policy among the claimants, and holds a deletion that
// lacks proof.
package plan
