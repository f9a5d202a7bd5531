package publish_test

import (
	"bytes"
	"context"
	"encoding/xml"
	"errors"
	"io"
	"io/fs"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"
	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
	"pgregory.net/rapid"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/memstore"
	"github.com/stocktake/stocktake/lineage/publish"
)

// A view is what a reader gets from a page.
type view struct {
	elements, links, ids []string
	// texts has the text of each element, by its name.
	texts map[string][]string
}

// viewer shows Markdown, and lets all HTML through.
var viewer = goldmark.New(
	goldmark.WithExtensions(extension.Table, extension.Strikethrough), goldmark.WithRendererOptions(html.WithUnsafe()))

func viewOf(t require.TestingT, name, content string) view {
	if path.Ext(name) == ".md" {
		var page bytes.Buffer
		require.NoError(t, viewer.Convert([]byte(content), &page))
		content = page.String()
	}
	_, content, _ = strings.Cut(content, "\n") // the stamp
	decoder := xml.NewDecoder(strings.NewReader(content))
	decoder.Strict, decoder.AutoClose = false, xml.HTMLAutoClose
	v, open := view{texts: map[string][]string{}}, []string{""}
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return v
		}
		require.NoError(t, err)
		switch token := token.(type) {
		case xml.StartElement:
			v.elements, open = append(v.elements, token.Name.Local), append(open, "")
			for _, attribute := range token.Attr {
				require.False(t, strings.HasPrefix(attribute.Name.Local, "on"))
				switch attribute.Name.Local {
				case "href", "src":
					v.links = append(v.links, attribute.Value)
				case "id":
					v.ids = append(v.ids, attribute.Value)
				}
			}
		case xml.CharData:
			open[len(open)-1] += string(token)
		case xml.EndElement:
			text := open[len(open)-1]
			v.texts[token.Name.Local], open = append(v.texts[token.Name.Local], text), open[:len(open)-1]
			open[len(open)-1] += text
		}
	}
}

// checkLinks follows every link within a dictionary.
func checkLinks(t require.TestingT, all files) {
	views := map[string]view{}
	for name, content := range all {
		if extension := path.Ext(name); extension == ".md" || extension == ".html" {
			views[name] = viewOf(t, name, content)
		}
	}
	for name, v := range views {
		for _, link := range v.links {
			address, err := url.Parse(link)
			require.NoError(t, err)
			if address.Scheme != "" {
				require.Contains(t, []string{"http", "https", "mailto"}, address.Scheme)
				continue
			}
			target := path.Join(path.Dir(name), address.Path)
			require.Contains(t, all.paths(), target, "from %s", name)
			if address.Fragment != "" && path.Ext(name) == ".html" {
				require.Contains(t, views[target].ids, address.Fragment, "from %s", name)
			}
		}
	}
}

func textOf(most int, pieces ...string) *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, most),
		func(parts []string) string { return strings.Join(parts, "") })
}

var markupPieces = []string{
	"a", "B", "1", ".", "-", "+", "_", "*", "**", "`", "```", "|", `\`, "[", "]", "(", ")", "!", "#", "~~", "&lt;", "=",
	">", `"`, "'",
	"<img src=x onerror=y>", "</script>", "<!--", "[x](javascript:y)", "![x](https://example.com/x)", "é", "a b",
}

func put(t require.TestingT, specs ...catalog.AssetSpec) *catalog.Catalog {
	c := catalog.New(memstore.New(), catalog.Options{})
	_, err := c.Put(context.Background(), specs...)
	require.NoError(t, err)
	return c
}

func TestUsersTextStaysText(t *testing.T) {
	word := textOf(4, markupPieces...)
	prose := textOf(14,
		append([]string{" ", "\n", "\n\n", "\n- ", "\n1. ", "\n    ", "\n|-|-|\n", "\r", "\t"}, markupPieces...)...)
	ownScript := regexp.MustCompile(`<script defer src="dictionary.js"></script>`)
	allowed := strings.Fields(`html head meta title link body header input div main nav h1 h2 h3 p a br strong em
		code pre small span ul ol li dl dt dd table thead tbody tr th td figure svg g rect path circle text tspan`)
	rapid.Check(t, func(t *rapid.T) {
		name, column, dataType := word.Draw(t, "name"), word.Draw(t, "column"), word.Draw(t, "type")
		table, other := catalog.Key{"s", "p", name}, catalog.Key{"s", "p", "other"}
		c := put(t, catalog.AssetSpec{Key: other, Kind: catalog.KindTable}, catalog.AssetSpec{
			Key: table, Kind: catalog.KindView,
			Attributes: catalog.Attributes{{Name: catalog.AttrDefinition, Value: prose.Draw(t, "sql")}},
			Fields: []catalog.Field{{Name: column,
				Attributes: catalog.Attributes{{Name: catalog.AttrType, Value: dataType}}}},
			Links: []catalog.LinkSpec{{From: table.Child(column), To: other},
				{To: other, Relation: catalog.References}},
		})
		for _, key := range []catalog.Key{table, table.Child(column)} {
			_, err := c.Annotate(context.Background(), key, catalog.Annotation{
				Description: new(prose.Draw(t, "description")), Tags: adding(word.Draw(t, "tag")),
				Terms: adding(word.Draw(t, "term")),
			})
			require.NoError(t, err)
		}
		for _, format := range formats {
			all := filesOf(t, read(t, c, table[:2], format))
			checkLinks(t, all)
			found := false
			for file, content := range all {
				if extension := path.Ext(file); extension == ".js" || extension == ".css" {
					continue
				}
				v := viewOf(t, file, ownScript.ReplaceAllString(content, ""))
				require.Subset(t, allowed, v.elements)
				require.Len(t, v.texts["h1"], 1)
				if slices.Contains(v.texts["h2"], "Columns") {
					found = true
					assert.Equal(t, name, strings.TrimSuffix(v.texts["h1"][0], " view"))
					assert.Subset(t, v.texts["td"], []string{column, dataType})
					assert.Subset(t, v.texts["h2"], []string{"Foreign keys", "Lineage"})
				}
			}
			require.True(t, found)
		}
	})
}

func TestADescription(t *testing.T) {
	for description, want := range map[string]string{
		"price*units*rate":            "<p>price*units*rate</p>",
		"count(*) less sum(*)":        "<p>count(*) less sum(*)</p>",
		"__init__ and _id_":           "<p>__init__ and _id_</p>",
		`matches \d+\.\d/ &amp; a<b>`: `<p>matches \d+\.\d/ &amp;amp; a&lt;b&gt;</p>`,
		"# of orders":                 "<p># of orders</p>",
		"> 0 if paid":                 "<p>&gt; 0 if paid</p>",
		"-":                           "<p>-</p>",
		"slot[1](raw)":                "<p>slot[1](raw)</p>",
		"[1]: a note":                 "<p>[1]: a note</p>",
		"one\r\ntwo":                  "<p>one<br>two</p>",
		"**Never** *null*, `a*b`":     "<p><strong>Never</strong> <em>null</em>, <code>a*b</code></p>",
		"## Grain\nA day":             "<p><strong>Grain</strong></p><p>A day</p>",
		"See https://example.com/a_b": `<p>See <a href="https://example.com/a_b">https://example.com/a_b</a></p>`,
		"![map](https://example.com)": `<p><a href="https://example.com">map</a></p>`,
		"- a\n  - b\n- c":             "<ul><li>a<ul><li>b</li></ul></li><li>c</li></ul>",
		"k|v\n-|-\n1|new":             "<tbody><tr><td>1</td><td>new</td></tr></tbody>",
		"```sql\na < b\n```":          "<code>a &lt; b</code></pre>",
	} {
		key := catalog.Key{"s", "t"}
		c := put(t, catalog.AssetSpec{Key: key, Kind: catalog.KindTable})
		_, err := c.Annotate(t.Context(), key, catalog.Annotation{Description: &description})
		require.NoError(t, err)
		site := filesOf(t, read(t, c, key, publish.HTML))["index.html"]
		var viewed bytes.Buffer
		require.NoError(t, viewer.Convert([]byte(filesOf(t, read(t, c, key, publish.Markdown))["README.md"]), &viewed))
		for _, page := range []string{site, viewed.String()} {
			assert.Contains(t, strings.ReplaceAll(page, "\n", ""), want)
		}
	}
}

func TestFileNamesAreSafeEverywhere(t *testing.T) {
	name := textOf(2, "a", "A", "con", "NUL", "lpt1", "COM¹", "README", "index", "glossary", ".md", ".html", ".", "..",
		"/", `\`, ":", "*",
		" ", "~", "-", "é", "e\u0301", "É", "ß", "ss", "ı", "i", "K", "k", "ς", "σ", "\u200d", "顧", "\n",
		strings.Repeat("long", 80))
	forbidden := regexp.MustCompile(`(?i)[<>:"\\|?*\x00-\x20]|\.(/|$)|(^|/)(\.|(con|prn|aux|nul|com\d|lpt\d)([./]|$))`)
	rapid.Check(t, func(t *rapid.T) {
		var specs []catalog.AssetSpec
		keys := map[string]bool{"s": true}
		for _, names := range rapid.SliceOfN(rapid.SliceOfN(name, 1, 5), 1, 8).Draw(t, "keys") {
			key := catalog.KeyIn("s", names)
			kind := rapid.SampledFrom([]catalog.Kind{catalog.KindFolder, catalog.KindJob}).Draw(t, "kind")
			if !keys[key.String()] {
				specs = append(specs, catalog.AssetSpec{Key: key, Kind: kind})
			}
			for n := range key {
				keys[key[:n+1].String()] = true
			}
		}
		all := filesOf(t, read(t, put(t, specs...), catalog.Key{"s"}, publish.Markdown))
		require.Len(t, all, len(keys))
		checkLinks(t, all)
		folded := map[string]bool{}
		for file := range all {
			require.True(t, fs.ValidPath(file), file)
			require.NotRegexp(t, forbidden, file)
			require.LessOrEqual(t, len(file), 210)
			folded[norm.NFD.String(cases.Fold().String(strings.ToUpper(file)))] = true
		}
		require.Len(t, folded, len(all))
	})
}

func TestASiblingLeavesAPlainNameAlone(t *testing.T) {
	var specs []catalog.AssetSpec
	for _, name := range []string{"orders", "Orders", "order lines", "order-lines", "CUSTOMERS", "aux"} {
		specs = append(specs, catalog.AssetSpec{Key: catalog.Key{"s", "p", name}, Kind: catalog.KindTable})
	}
	all := filesOf(t, read(t, put(t, specs...), catalog.Key{"s", "p"}, publish.Markdown))
	assert.Regexp(t,
		`^README.md aux~\w{8}.md customers.md order-lines.md order-lines~\w{8}.md orders.md orders~\w{16}.md$`,
		strings.Join(all.paths(), " "))
	assert.Contains(t, all["orders.md"], "# orders\n")
}
