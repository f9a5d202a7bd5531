package publish

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"slices"
	"strings"

	"github.com/stocktake/stocktake/internal/markup"
)

// The files of a site that are no pages. No asset's file has such an ending.
const (
	styleFile  = "dictionary.css"
	scriptFile = "dictionary.js"
	indexFile  = "search-index.js"
)

var (
	//go:embed static/dictionary.css
	styleSheet string
	//go:embed static/dictionary.js
	script string
)

func (d *Dictionary) siteFiles() []file {
	static := func(path, content string) file {
		return file{path, func() []byte { return []byte(stampOf(path) + strings.ReplaceAll(content, "\r\n", "\n")) }}
	}
	return []file{{indexFile, d.searchIndex}, static(styleFile, styleSheet), static(scriptFile, script)}
}

// searchIndex is a script, since a page that was opened from a disk may load one but may not fetch data.
// It has a line for each page, term and tag: address, name, place, kind, text, and name and text of each column.
func (d *Dictionary) searchIndex() []byte {
	var out bytes.Buffer
	out.WriteString(stampOf(indexFile) + "window.searchIndex = [\n")
	encoder := json.NewEncoder(&out)
	put := func(texts []string) {
		_ = encoder.Encode(texts) // strings always encode, and a buffer takes all
		out.Truncate(out.Len() - 1)
		out.WriteString(",\n")
	}
	for _, p := range d.pages {
		if p.ID == 0 {
			continue
		}
		texts := []string{relative("", p.path), p.Name, p.Key[:len(p.Key)-1].String(), kindOf(p), d.searchText(p.entry)}
		for _, c := range p.columns {
			texts = append(texts, markup.Printable(c.name), d.searchText(c.entry))
		}
		put(texts)
	}
	for i, group := range []map[string]*label{d.glossary.terms, d.glossary.tags} {
		for _, l := range inOrder(group) {
			text := d.searchText(entry{description: l.description, labels: &labels{terms: l.synonyms}})
			put([]string{d.glossary.address("", l), l.name, "", []string{"term", "tag"}[i], text})
		}
	}
	out.WriteString("];\n")
	return out.Bytes()
}

func (d *Dictionary) searchText(e entry) string {
	if e.flag == "" && e.description == "" && e.labels == nil {
		return ""
	}
	parts := []string{e.flag, flatten(d.prose(e.description)).String()}
	if e.labels != nil {
		parts = slices.Concat(parts, e.tags, e.terms, e.owners)
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " · ")
}
