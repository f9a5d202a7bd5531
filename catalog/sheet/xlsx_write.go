package sheet

import (
	"cmp"
	"io"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"
)

const (
	worksheet  = "Assets"
	textFormat = 49 // the number of "@", under which a spreadsheet takes all that is typed as text
)

type xlsxWriter struct {
	*excelize.File
	stream *excelize.StreamWriter
	to     io.Writer
	// heading is the style of the first row.
	heading, rows int
	values        []any
}

func newXLSXWriter(to io.Writer, columns []*column) (*xlsxWriter, error) {
	w := &xlsxWriter{File: excelize.NewFile(), to: to}
	err := w.SetSheetName(w.GetSheetName(0), worksheet)
	if err == nil {
		w.stream, err = w.NewStreamWriter(worksheet)
	}
	if err != nil {
		return nil, err
	}
	style := func(font excelize.Font) int {
		id, failed := w.NewStyle(&excelize.Style{NumFmt: textFormat, Font: &font})
		err = cmp.Or(err, failed)
		return id
	}
	editable, readOnly := style(excelize.Font{}), style(excelize.Font{Color: "6B6B6B"})
	w.heading = style(excelize.Font{Bold: true})
	for i, c := range columns {
		id := readOnly
		if c.editable() {
			id = editable
		}
		err = cmp.Or(err, w.stream.SetColStyle(i+1, i+1, id), w.stream.SetColWidth(i+1, i+1, c.width))
	}
	frozen := &excelize.Panes{Freeze: true, XSplit: 1, YSplit: 1, TopLeftCell: "B2", ActivePane: "bottomRight"}
	return w, cmp.Or(err, w.stream.SetPanes(frozen))
}

func (w *xlsxWriter) row(cells []string) error {
	w.values = w.values[:0]
	for _, cell := range cells {
		switch {
		case cell == "":
			w.values = append(w.values, nil)
		case w.rows == 0:
			w.values = append(w.values, excelize.Cell{StyleID: w.heading, Value: cell})
		case strings.HasPrefix(strings.TrimSpace(cell), "'"): // text needs no guard here, but must not pass for guarded
			w.values = append(w.values, guarded(cell))
		default:
			w.values = append(w.values, cell)
		}
	}
	w.rows++
	return w.stream.SetRow("A"+strconv.Itoa(w.rows), w.values)
}

func (w *xlsxWriter) finish() error {
	if err := w.stream.Flush(); err != nil {
		return err
	}
	return w.Write(w.to)
}
