package sheet

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"encoding/xml"
	"errors"
	"io"
	"strings"

	"github.com/xuri/excelize/v2"
	"golang.org/x/sync/errgroup"
)

func damaged(cause error) error {
	return invalidf("the file is not a whole xlsx workbook (%v): save it again, as xlsx or as CSV UTF-8", cause)
}

// readXLSX reads every visible worksheet that has a header.
func (r *reader) readXLSX(data []byte) error {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return damaged(err)
	}
	if err := checkPacking(archive); err != nil {
		return err
	}
	var checking errgroup.Group
	checking.Go(func() error { return checkWorksheets(r.ctx, archive) })
	err = r.readWorkbook(data)
	return cmp.Or(checking.Wait(), err)
}

func (r *reader) readWorkbook(data []byte) error {
	// With both limits the same, nothing is unpacked to a temporary file.
	options := excelize.Options{UnzipSizeLimit: maxUnpacked, UnzipXMLSizeLimit: maxUnpacked, ShortDatePattern: isoDate}
	book, err := excelize.OpenReader(bytes.NewReader(data), options)
	if err != nil {
		return damaged(err)
	}
	defer book.Close()
	showValuesInFull(book)
	var best *header
	names := book.GetSheetList()
	for _, name := range names {
		if visible, err := book.GetSheetVisible(name); err != nil || !visible {
			continue
		}
		var at place
		if len(names) > 1 {
			at.worksheet = name
		}
		h, err := r.readWorksheet(book, name, at)
		if err != nil {
			return err
		}
		if h.betterThan(best) {
			best = h
		}
	}
	if best == nil {
		return errNoHeader
	}
	if !best.sure() {
		r.start(best) // which says what is wrong with it
	}
	return nil
}

// readWorksheet returns the best header in a worksheet, and reads the rows beneath it if it is a sure one.
func (r *reader) readWorksheet(book *excelize.File, name string, at place) (best *header, _ error) {
	rows, err := book.Rows(name)
	if err != nil {
		return nil, damaged(err)
	}
	defer rows.Close()
	for at.row = 1; rows.Next() && (best.sure() || at.row <= maxTitleRows); at.row++ {
		cells, err := rows.Columns()
		if err != nil {
			return nil, damaged(err)
		}
		if best.sure() {
			if err := r.row(best, at, cells); err != nil {
				return nil, err
			}
		} else if h := r.columns.header(cells); h.betterThan(best) {
			best = h
			if h.at, h.sparse = at, true; h.sure() && !r.start(h) {
				break
			}
		}
	}
	if err := rows.Error(); err != nil {
		return nil, damaged(err)
	}
	return best, nil
}

// A workbook is refused unread if its parts come to more than maxUnpacked, or a large one is packed
// tighter than any table is. Package zip holds each part to the size that it declares.
const (
	maxUnpacked = 2 * MaxBytes
	largePart   = 32 << 20
	maxPacking  = 200
)

func checkPacking(archive *zip.Reader) error {
	left, isWorkbook := uint64(maxUnpacked), false
	for _, part := range archive.File {
		size := part.UncompressedSize64
		if size > left {
			return invalidf("the workbook unpacks to more than the limit of %d MB: split it", maxUnpacked>>20)
		}
		if size > largePart && size/maxPacking > part.CompressedSize64 {
			return invalidf("a part of the workbook unpacks to more than %d times its size: save it as CSV UTF-8", maxPacking)
		}
		left, isWorkbook = left-size, isWorkbook || strings.HasSuffix(strings.ToLower(part.Name), "workbook.xml")
	}
	if !isWorkbook {
		return damaged(errors.New("it is another kind of archive"))
	}
	return nil
}

// checkWorksheets fails if the XML of any is broken, which excelize takes for its end.
func checkWorksheets(ctx context.Context, archive *zip.Reader) error {
	for _, part := range archive.File {
		if name := strings.ToLower(part.Name); !strings.Contains(name, "worksheets") || !strings.HasSuffix(name, ".xml") {
			continue
		}
		content, err := part.Open()
		if err != nil {
			return damaged(err)
		}
		for decoder := xml.NewDecoder(content); err == nil; {
			if _, err = decoder.Token(); ctx.Err() != nil {
				return ctx.Err()
			}
		}
		if !errors.Is(err, io.EOF) {
			return damaged(err)
		}
	}
	return nil
}
