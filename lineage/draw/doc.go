// Package draw makes pictures of lineage, with data moving from left to right, and diagrams of
// tables and their foreign keys.
//
// [New] lays out a trace, and [Explore] also does the walking, for a picture that somebody opens
// up step by step. The command line, the API and the web pages all draw with it.
//
// # The cut
//
// A picture of two thousand boxes says nothing. An asset shows at most [Options.Fan] of the
// neighbours on each side, and one box counts the rest. The whole has at most [Options.MaxAssets],
// the nearest first.
//
// Names are drawn whole, on several lines if need be. [Picture.OpenColumns] opens boxes to their
// columns, and [Picture.Stack] lays the picture out for a narrow screen.
//
// # Entity-relationship diagrams
//
// [ReadDiagram] draws a schema of a catalogue, or a table and its neighbours, and [NewDiagram] does the
// same for plain values. A [Diagram] writes itself as Mermaid, DOT or SVG, and says what it has no room for.
//
// # The SVG
//
// It has no script and no style sheet, so it can stand in a page with a strict content security
// policy. Colours are attributes, which the page's rules override by class. Names are only ever text.
package draw
