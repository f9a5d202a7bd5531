// Package publish writes a data dictionary: Markdown for a repository, or a static site with search.
//
// [Read] takes what a catalogue has under a key. The [Dictionary] then goes into a folder, by
// [Dictionary.WriteDir], into an archive, or anywhere else a file at a time. It has a page for each
// container, table, view, job and the like, and a glossary of terms, tags and properties.
//
// # Stable output
//
// The same catalogue gives the same bytes: there is no date, id or row count in them. A file is
// named after its asset, in a way that every file system takes.
//
// # Other people's files
//
// The first line of each file says that it was generated, and under which name. Only such a file is
// ever replaced or removed, so a dictionary can share a folder with what people wrote.
//
// # Other people's text
//
// Names are only ever text. A description may use Markdown's lists, tables, code, links and
// stars, but HTML in it stays text, an image becomes a link, and passwords are hidden. The site
// loads nothing from a network, and works when opened from a disk.
package publish
