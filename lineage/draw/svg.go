package draw

import (
	"bufio"
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/lineage"
)

// Anchors makes parts of a picture into hyperlinks. The zero value makes none.
type Anchors struct {
	// Asset gives the address of an asset's box.
	Asset func(catalog.Key) string
	// Open gives the address that shows more on a side.
	Open func(Side) string
}

const (
	ink, faint, paper = "#1d2530", "#5f6b7a", "#ffffff"
	lineColour        = "#8a95a3"
	accent, tint      = "#0b6e6e", "#e3f3f1"
	caution           = "#9a6200"

	// How many narrow letters fit on each line of a box.
	nameRoom, placeRoom = 21, 28
)

// WriteSVG writes the picture as one svg element, which is also a whole file.
func (p *Picture) WriteSVG(w io.Writer, anchors Anchors) error {
	s := sheet{bufio.NewWriter(w), anchors}
	s.put(`<svg xmlns="http://www.w3.org/2000/svg" class="lineage" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" `+
		`font-family="Inter, system-ui, sans-serif" role="group" aria-label="Lineage of %s">`, round(p.width), round(p.height), text(p.start.String()))
	s.put(`<rect class="paper" width="%d" height="%d" fill="%s"/>`, round(p.width), round(p.height), paper)
	for _, a := range p.arrows {
		s.arrow(a)
	}
	for _, b := range p.boxes {
		if b.more > 0 {
			s.more(b)
		} else {
			s.asset(b, slices.Equal(b.stop.Key, p.start))
		}
	}
	if p.Omitted > 0 || p.Truncated {
		note := fmt.Sprintf("%d more assets are not drawn.", p.Omitted)
		if p.Truncated {
			note = "More assets lie beyond those drawn."
		}
		s.put(`<text class="note" x="%d" y="%d" font-size="11" fill="%s">%s</text>`, round(margin), round(p.height-12), faint, note)
	}
	s.put(`</svg>`)
	return s.Flush()
}

// Explain says, for a person, how the ends of a link were resolved.
func Explain(link catalog.Link) string {
	through := cmp.Or(link.Alias, "its connection")
	switch link.How {
	case catalog.Native:
		return "named within the source's own system"
	case catalog.Manual:
		return "drawn by hand"
	case catalog.ByAlias:
		return "a person mapped " + through
	case catalog.Dictionary:
		return through + " is the address of a catalogued system"
	case catalog.Automap:
		return "provisional: only one catalogued table fits the name given through " + through
	default:
		return "no catalogued table is known to be the one named"
	}
}

type sheet struct {
	*bufio.Writer
	anchors Anchors
}

func (s sheet) put(format string, args ...any) { fmt.Fprintf(s, format+"\n", args...) }

func (s sheet) arrow(a *arrow) {
	link, colour, dashes, title := a.link, lineColour, "none", ""
	if link.How == catalog.Automap || link.How == catalog.Unresolved {
		colour, dashes = caution, "6 4"
	} else if link.Indirect || link.How == "" {
		dashes = "2 4"
	}
	if link.How != "" {
		title = fmt.Sprintf("<title>%s → %s\n%s: %s\nstated by %s</title>", text(link.From.String()), text(link.To.String()),
			text(string(link.How)), text(Explain(link)), text(strings.Join(link.Claimants, ", ")))
	}
	c := a.course()
	s.put(`<g class="edge how-%s" data-from="%s" data-to="%s">%s`, text(cmp.Or(string(link.How), "more")), a.from.stop.ID, a.to.stop.ID, title)
	s.put(`<path class="grip" d="%s" fill="none" stroke="transparent" stroke-width="12"/>`, c.path)
	s.put(`<path class="line" d="%s" fill="none" stroke="%s" stroke-width="1.4" stroke-dasharray="%s"/>`, c.path, colour, dashes)
	s.put(`<path class="head" d="%s" fill="%s"/>`, c.head, colour)
	if link.How != "" && link.How != catalog.Native {
		s.put(`<text x="%d" y="%d" text-anchor="middle" font-size="10" fill="%s" stroke="%s" stroke-width="5" paint-order="stroke">%s</text>`,
			round(c.labelX), round(c.labelY+3), faint, paper, text(string(link.How)))
	}
	s.put(`</g>`)
}

// A course is the geometry of an arrow.
type course struct {
	path, head     string
	labelX, labelY float64
}

func (a *arrow) course() (c course) {
	if a.route == nil { // to its own box
		x, y := a.from.x+boxWidth-50, a.from.y-boxHeight/2
		return course{fmt.Sprintf("M%d %dc0 -16 30 -16 30 -4", round(x), round(y)), fmt.Sprintf("M%d %dl-4 -7h8z", round(x+30), round(y)), x - 28, y - 8}
	}
	// One that closes a cycle runs lower, clear of the arrow that it answers.
	backwards, drop := a.from.layer > a.to.layer, 0.0
	if backwards {
		drop = 14
	}
	first, last := a.route[0], a.route[len(a.route)-1]
	var path strings.Builder
	fmt.Fprintf(&path, "M%d %d", round(first.x+boxWidth), round(first.y+drop))
	for i, v := range a.route[1:] {
		before := a.route[i]
		middle := (before.x + boxWidth + v.x) / 2
		fmt.Fprintf(&path, "C%d %d %[1]d %[3]d %[4]d %[3]d", round(middle), round(before.y+drop), round(v.y+drop), round(v.x-6))
		if v == last {
			path.WriteString("h4")
		} else {
			fmt.Fprintf(&path, "H%d", round(v.x+boxWidth))
		}
		if i == 0 {
			c.labelX, c.labelY = middle, (before.y+v.y)/2+drop
		}
	}
	c.path, c.head = path.String(), fmt.Sprintf("M%d %dl-8 -4v8z", round(last.x), round(last.y))
	if backwards {
		c.head = fmt.Sprintf("M%d %dl8 -4v8z", round(first.x+boxWidth), round(first.y+drop))
	}
	return c
}

func (s sheet) asset(b *box, isStart bool) {
	stop, x, y := b.stop, round(b.x), round(b.y-boxHeight/2)
	class, fill, stroke, dashes, what := "node", paper, lineColour, "none", string(stop.Kind)
	status := stop.Status.Shown(stop.MissingSince)
	if stop.Flag() != "" {
		stroke, dashes, what = caution, "5 3", status
	}
	if isStart {
		class, fill, stroke = "node start", tint, accent
	}
	name, above := "", stop.Key
	if n := len(above) - 1; n >= 0 {
		name, above = above[n], above[:n]
	}
	where := what + " · " + strings.Join(above, ".")
	if n := len(above) - 1; n > 0 && stop.ID != stop.ID.Record() && stop.Flag() == "" {
		where = "in " + above[n] + " · " + above[0] // a column is known by its table
	}
	var href string
	if s.anchors.Asset != nil {
		href = s.anchors.Asset(stop.Key)
	}
	s.group(href, fmt.Sprintf(`class="%s is-%s" data-id="%s"`, class, text(status), stop.ID),
		fmt.Sprintf("%s (%s, %s)", stop.Key, stop.Kind, status), func() {
			s.put(`<rect x="%d" y="%d" width="%d" height="%d" rx="7" fill="%s" stroke="%s" stroke-dasharray="%s"/>`,
				x, y, round(boxWidth), round(boxHeight), fill, stroke, dashes)
			s.put(`<text class="name" x="%d" y="%d" font-size="13" font-weight="600" fill="%s">%s</text>`, x+12, y+20, ink, text(shorten(name, nameRoom)))
			s.put(`<text class="place" x="%d" y="%d" font-size="10.5" fill="%s">%s</text>`,
				x+12, y+37, faint, text(shorten(strings.TrimSuffix(where, " · "), placeRoom)))
		})
	s.handle(b, lineage.Up, x-12)
	s.handle(b, lineage.Down, x+round(boxWidth)+12)
}

// handle marks a side on which there is more past the depth.
func (s sheet) handle(b *box, direction lineage.Direction, x int) {
	if b.folded[direction] == 0 {
		return
	}
	s.group(s.opener(Side{b.stop.Key, direction}), `class="more"`, fmt.Sprintf("%d more %sstream of %s", b.folded[direction], direction, b.stop.Key), func() {
		s.put(`<rect x="%d" y="%d" width="20" height="20" rx="10" fill="%s" stroke="%s"/>`, x-10, round(b.y)-10, tint, accent)
		s.put(`<text x="%d" y="%d" text-anchor="middle" font-size="14" fill="%s">+</text>`, x, round(b.y)+5, accent)
	})
}

func (s sheet) more(b *box) {
	s.group(s.opener(b.side), `class="more"`, fmt.Sprintf("%d more %sstream of %s", b.more, b.side.Direction, b.side.Key), func() {
		s.put(`<rect x="%d" y="%d" width="%d" height="32" rx="16" fill="%s" stroke="%s"/>`, round(b.x), round(b.y)-16, round(boxWidth), tint, accent)
		s.put(`<text x="%d" y="%d" text-anchor="middle" font-size="12" fill="%s">%d more</text>`, round(b.x+boxWidth/2), round(b.y)+4, accent, b.more)
	})
}

func (s sheet) opener(side Side) string {
	if s.anchors.Open == nil {
		return ""
	}
	return s.anchors.Open(side)
}

// group wraps what content draws: in a hyperlink, unless href is empty.
func (s sheet) group(href, attributes, title string, content func()) {
	element := "g"
	if href != "" {
		element, attributes = "a", attributes+` href="`+text(href)+`"`
	}
	s.put(`<%s %s><title>%s</title>`, element, attributes, text(title))
	content()
	s.put(`</%s>`, element)
}

func round(f float64) int { return int(math.Round(f)) }

// text makes anything safe as the content of an element or of an attribute.
func text(raw string) string {
	var b strings.Builder
	_ = xml.EscapeText(&b, []byte(raw)) // a builder never fails
	return b.String()
}

// shorten drops the middle of a text that is wider than room narrow letters.
func shorten(whole string, room float64) string {
	letters := []rune(whole)
	fitting := func(room float64, at func(int) rune) (n int) {
		for ; n < len(letters); n++ {
			if room -= advance(at(n)); room < 0 {
				break
			}
		}
		return n
	}
	forwards, backwards := func(i int) rune { return letters[i] }, func(i int) rune { return letters[len(letters)-1-i] }
	if fitting(room, forwards) == len(letters) {
		return whole
	}
	head, tail := fitting(room*0.6-1, forwards), fitting(room*0.4-1, backwards)
	return string(letters[:head]) + "…" + string(letters[len(letters)-tail:])
}

// advance estimates the width of a letter, since the font is the viewer's.
func advance(r rune) float64 {
	switch kind := width.LookupRune(r).Kind(); {
	case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
		return 1.8
	case strings.ContainsRune("mwMW@", r):
		return 1.6
	case unicode.IsUpper(r):
		return 1.25
	case strings.ContainsRune(" .·iljtfr", r):
		return 0.65
	}
	return 1.05
}
