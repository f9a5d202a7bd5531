// Package snapshot holds what a source showed at one moment, with statements of where its reader really
// looked. That is all that a sync or a diff goes by.
//
// Make a [Snapshot] with [New]. [Snapshot.Add] each item, say with [Snapshot.Listed] which places were
// read to their end, and with [Snapshot.Failed] which could not be. What is not listed is never judged.
//
// [Snapshot.WriteTo] and [Read] carry a snapshot in a file.
package snapshot
