package publish

import (
	"archive/zip"
	"context"
	"io"
	"iter"
	"time"

	"github.com/yuin/goldmark/parser"

	"github.com/stocktake/stocktake/catalog"
)

// A Format is a form of dictionary.
type Format string

// The formats.
const (
	Markdown Format = "markdown" // with Mermaid diagrams, as GitHub and GitLab show them
	HTML     Format = "html"     // with SVG diagrams and search
)

// Options configures a [Dictionary]. The zero value works.
type Options struct {
	// Format defaults to [Markdown].
	Format Format
	// Title heads the first page, in place of the name of its asset, and every page of a site.
	Title string
}

// A Dictionary is a part of a catalogue as it was read, ready to be written. It is safe for concurrent use.
type Dictionary struct {
	options Options
	// pages has the root first, and each page before those that it holds.
	pages []*page
	// byID and byKey also have what lies outside and is linked to, which has no path.
	byID     map[catalog.ID]*page
	byKey    map[string]*page
	glossary glossary
	parser   parser.Parser
}

// A file is one of a dictionary, not yet made.
type file struct {
	path    string
	content func() []byte
}

func (d *Dictionary) files() (files []file) {
	if d.options.Format == HTML {
		files = d.siteFiles()
	}
	if !d.glossary.empty() {
		files = append(files, file{d.glossary.path, d.glossaryPage})
	}
	for _, p := range d.pages {
		files = append(files, file{p.path, func() []byte { return d.assetPage(p) }})
	}
	return files
}

// Files makes each file in turn, and yields its path, with forward slashes, and its content.
// The first page to read is README.md or index.html.
func (d *Dictionary) Files() iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		for _, f := range d.files() {
			if !yield(f.path, f.content()) {
				return
			}
		}
	}
}

// WriteZip writes the files as an archive.
func (d *Dictionary) WriteZip(ctx context.Context, w io.Writer) error {
	archive := zip.NewWriter(w)
	earliest := time.Date(1980, time.January, 1, 0, 0, 0, 0, time.UTC) // that the format has
	for path, content := range d.Files() {
		if err := ctx.Err(); err != nil {
			return err
		}
		entry, err := archive.CreateHeader(&zip.FileHeader{Name: path, Method: zip.Deflate, Modified: earliest})
		if err != nil {
			return err
		}
		if _, err := entry.Write(content); err != nil {
			return err
		}
	}
	return archive.Close()
}
