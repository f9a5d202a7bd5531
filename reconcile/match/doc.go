// Package match decides which records describe one entity. It does no I/O.
//
// # Linking
//
// Name the fields and their types, and pass the records to [Link], which trains on
// them with no labels and clusters them. Or start empty with [New], whose default
// weights work from the first records.
//
// People's decisions come first, then exact rules: records that share an [ID] are
// linked, and two values of a unique one are never. The rest is scored in the manner of
// Fellegi and Sunter, where agreement on a rare value weighs more than on a common one.
// Training also learns how far relatives agree, such as neighbours or a product's sizes.
// Fillers such as 1900-01-01 count as missing, and people who agree only on what a
// household may share are left for review. Clusters are scored against each other as
// wholes, and merge only when most of their records support it. A record ends up linked,
// up for review, or new, and [Linker.Assignment] and [Linker.Explain] say why.
//
// # Keeping up
//
// [Linker.Put], [Linker.Delete] and [Linker.Decide] cluster only the neighbourhood they
// touch, and return a [Change]. Ids are stable: a merge leaves a redirect, and a split
// keeps the id on its larger part. [Linker.Train] and [Linker.Relink] refit the weights
// when the records have grown.
//
// # Storing
//
// Store the records, the [Model] and what each change says. [Restore] rebuilds the
// linker from that [State]. A score is a guess: before acting on a link in a way that
// cannot be undone, ask [Linker.Certain].
package match
