package sheet

import (
	"bufio"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/stocktake/stocktake/internal/csvtext"
)

// A csvWriter quotes a cell that holds any usual separator, as encoding/csv cannot be made to: a
// spreadsheet may split at all of them.
type csvWriter struct{ to *bufio.Writer }

func newCSVWriter(w io.Writer) csvWriter {
	to := bufio.NewWriterSize(w, 64<<10)
	_, _ = to.WriteString("\ufeff") // without which Excel does not take it for UTF-8
	return csvWriter{to}
}

// row leaves errors to its last write, as a bufio.Writer keeps the first.
func (w csvWriter) row(cells []string) error {
	for i, cell := range cells {
		if i > 0 {
			_ = w.to.WriteByte(',')
		}
		if cell = guarded(cell); strings.ContainsAny(cell, csvtext.Separators+"\"\n") || strings.TrimSpace(cell) != cell {
			cell = `"` + strings.ReplaceAll(cell, `"`, `""`) + `"`
		}
		_, _ = w.to.WriteString(cell)
	}
	_, err := w.to.WriteString("\r\n")
	return err
}

func (w csvWriter) finish() error { return w.to.Flush() }

func (csvWriter) Close() error { return nil }

// readCSV reads the rows beneath the header, with the separator that gives the best one.
func (r *reader) readCSV(data []byte) error {
	text, err := decode(data)
	if err != nil {
		return err
	}
	var best *header
	var rest string
	var separator rune
	for line := range csvtext.Lines(text) {
		if line.Number > maxTitleRows || best.sure() {
			break
		}
		for _, s := range csvtext.Separators {
			if h := r.columns.header(csvtext.Split(strings.TrimRight(line.Text, " \n"), s)); h.betterThan(best) {
				best, rest, separator = h, text[line.End:], s
				best.at.row = line.Number
			}
		}
	}
	if best == nil {
		return errNoHeader
	}
	best.decimalComma = separator == ';'
	if r.start(best) {
		return r.readRecords(best, rest, separator)
	}
	return nil
}

func decode(data []byte) (string, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	text := strings.ReplaceAll(strings.ReplaceAll(string(data), "\r\n", "\n"), "\r", "\n")
	if err != nil || !utf8.ValidString(text) || strings.Contains(text, "\x00") {
		bad := max(0, strings.IndexFunc(text, func(r rune) bool { return r == utf8.RuneError || r == 0 }))
		return "", invalidf("line %d is not UTF-8 text: save the file as CSV UTF-8, or as xlsx",
			1+strings.Count(text[:bad], "\n"))
	}
	for line := range csvtext.Lines(text) {
		for _, s := range csvtext.Separators {
			// Splitting such a line would take fifty times its size in memory.
			if len(line.Text) > maxSeparators && strings.Count(line.Text, string(s)) > maxSeparators {
				return "", invalidf("line %d has more than the limit of %d separators", line.Number, maxSeparators)
			}
		}
	}
	return text, nil
}

const maxSeparators = 1 << 20

// readRecords numbers the rows as a spreadsheet does: an empty line is one, and so is a record of many lines.
func (r *reader) readRecords(h *header, text string, separator rune) error {
	records := csvtext.NewReader(strings.NewReader(text), separator, false)
	for at := h.at; ; {
		start := records.InputOffset()
		cells, err := records.Read()
		if errors.Is(err, io.EOF) {
			return nil
		}
		read := text[start:records.InputOffset()]
		record := strings.TrimLeft(read, "\n")
		at.row += 1 + len(read) - len(record)
		if err != nil {
			cells, err = leniently(strings.TrimRight(record, " \n"), separator, err)
		}
		if err != nil {
			r.problems.add(at, "", csvtext.ErrQuote)
			return nil //nolint:nilerr // it is among the problems, and the rows after it cannot be told apart
		}
		short := len(cells) < len(h.columns) && !strings.HasSuffix(record, "\n")
		if short && h.has(proofColumn) && len(csvtext.Trim(cells)) > 0 {
			r.problems.add(at, "", fmt.Errorf("the file ends after %d of the row's %d cells: it is cut short, "+
				"or this row lacks its last separators", len(cells), len(h.columns)))
			return nil
		}
		if err := r.row(h, at, cells); err != nil {
			return err
		}
	}
}

var paddedQuotes = regexp.MustCompile(`"(?:[^"]|"")*" *`)

// leniently reads a record that was typed by hand: spaces follow a closing quote, or a value that is not
// quoted holds one, as keys do.
func leniently(record string, separator rune, strict error) ([]string, error) {
	if errors.Is(strict, csv.ErrQuote) {
		tight := paddedQuotes.ReplaceAllStringFunc(record, strings.TrimSpace)
		return csvtext.NewReader(strings.NewReader(tight), separator, false).Read()
	}
	// A value that is still open takes the line break in, and may have been meant to go on.
	cells := csvtext.Split(record+"\n", separator)
	if slices.ContainsFunc(cells, func(cell string) bool { return strings.Contains(cell, "\n") }) {
		return nil, strict
	}
	return cells, nil
}
