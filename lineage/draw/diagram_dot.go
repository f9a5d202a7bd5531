package draw

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"github.com/stocktake/stocktake/internal/markup"
)

// WriteDOT writes the diagram for Graphviz, with a table for each node and crow's feet on the edges.
func (d *Diagram) WriteDOT(w io.Writer) error {
	out := bufio.NewWriter(w)
	fmt.Fprintf(out, "digraph tables {\n  graph [rankdir=LR, ranksep=1, fontname=Helvetica, label=\"%s\"];\n", d.note())
	fmt.Fprintf(out, "  node [shape=plain, fontname=Helvetica, fontsize=11, fontcolor=%q];\n", ink)
	fmt.Fprintf(out, "  edge [dir=both, color=%q, fontname=Helvetica, fontsize=10];\n", faint)
	for _, e := range d.entities {
		e.dot(out)
	}
	for _, k := range d.ForeignKeys {
		// An arrow's shapes are named from the node outward.
		referring, referred, label := "crowodot", "teetee", ""
		if k.Unique {
			referring = "teeodot"
		}
		if k.Optional {
			referred = "teeodot"
		}
		if len(k.Columns) > 1 {
			label, _ = sides(k)
		}
		from, to := d.rowsAt(k)
		entry := "w"
		if k.FromID == k.ToID {
			entry = "e"
		}
		fmt.Fprintf(out, "  \"%s\":r%d:e -> \"%s\":r%d:%s [arrowtail=%s, arrowhead=%s, label=\"%s\"];\n",
			markup.DOT(d.byID[k.FromID].label), from+1, markup.DOT(d.byID[k.ToID].label), to+1, entry,
			referring, referred, markup.DOT(label))
	}
	fmt.Fprintln(out, "}")
	return out.Flush()
}

func (e *entity) dot(out io.Writer) {
	colour, fill, style := lineColour, tint, ""
	if e.stub || e.doubtful {
		fill, style = paper, ` style="dashed"`
	}
	if e.doubtful {
		colour = caution
	}
	fmt.Fprintf(out, "  \"%s\" [label=<<table %s color=%q%s>\n",
		markup.DOT(e.label), `border="1" cellborder="0" cellspacing="0" cellpadding="4"`, colour, style)
	fmt.Fprintf(out, "    <tr><td port=\"r0\" bgcolor=%q><b>%s </b></td></tr>\n", fill, dotCell(e.caption()))
	for i, r := range e.rows {
		// One cell a row, so that an edge meets it on either side.
		fmt.Fprintf(out, "    <tr><td port=\"r%d\" align=\"left\">%s <font color=%q>%s </font>",
			i+1, dotCell(r.name), faint, dotCell(r.detail()))
		if len(r.marks) > 0 {
			fmt.Fprintf(out, "<b>%s</b>", strings.Join(r.marks, " "))
		}
		fmt.Fprintln(out, "</td></tr>")
	}
	if e.more > 0 {
		fmt.Fprintf(out, "    <tr><td align=\"left\"><i>%s</i></td></tr>\n", moreColumns(e.more))
	}
	fmt.Fprintln(out, "  </table>>];")
}

// dotCell returns text for an HTML-like label, in which \N still stands for the node's name.
func dotCell(raw string) string {
	return strings.NewReplacer(`\`, `\\`, "]", "&#93;").Replace(text(shorten(markup.Printable(raw), 120)))
}

// detail is what stands beside the name of a column.
func (r row) detail() string {
	if r.flag != "" {
		return strings.TrimSpace(r.dataType + " (" + r.flag + ")")
	}
	return r.dataType
}
