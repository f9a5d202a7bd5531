// Package engine gives the packages of this module a catalogue's stored form within transactions, and keeps
// the rules that all of them share: permissions, history, curation, links and deletion.
//
// A [Core] is a public Catalog by another name. It opens a [View] to read and a [Tx] to write, and a
// [Shelf] keeps a package's own state beside the records.
package engine
