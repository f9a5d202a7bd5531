package pages

import (
	"cmp"
	"html/template"
	"io"
	"strings"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/lineage/draw"
)

type diagram struct {
	*draw.Diagram
	SVG   template.HTML
	Depth int
}

func hasDiagram(kind catalog.Kind) bool {
	return kind == catalog.KindDatabase || kind == catalog.KindSchema || kind == catalog.KindTable
}

func (s *site) drawDiagram(v *visit, asset catalog.Asset) (d diagram, err error) {
	d.Depth = min(cmp.Or(v.number("depth"), 1), maxDepth)
	options := draw.DiagramOptions{Depth: d.Depth, KeysOnly: v.Query("keys") != ""}
	if d.Diagram, err = draw.ReadDiagram(v.ctx, s.catalog, asset.Key, options); err != nil {
		return d, err
	}
	switch v.Query("format") {
	case "svg":
		v.download(asset.Name+".svg", "image/svg+xml", func(w io.Writer) error { return d.WriteSVG(w, draw.Anchors{}) })
	case "mermaid":
		v.download(asset.Name+".mmd", "text/plain; charset=utf-8", d.WriteMermaid)
	default:
		var svg strings.Builder
		err = d.WriteSVG(&svg, draw.Anchors{Asset: assetHref})
		d.SVG = template.HTML(svg.String()) // package draw escapes all that it is given
	}
	return d, err
}
