// Package stitch stores the references that sources state, and resolves them into links.
//
// A [Stitcher] works within one transaction. It asks a chooser which table each name means, and
// makes a placeholder where there is none. The chooser reads only through a directory, so
// [Estate.Resolve] runs the same code on plain values.
package stitch
