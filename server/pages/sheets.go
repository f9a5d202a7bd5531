package pages

import (
	"errors"
	"io"
	"net/http"

	"github.com/stocktake/stocktake/catalog"
	spreadsheet "github.com/stocktake/stocktake/catalog/sheet"
)

// maxUpload is the size of a form with a file, which is held in memory.
const maxUpload = 32 << 20

func (s *site) addTools() {
	s.pages["audit"] = page{section: "audit", show: s.showAudit}
	s.pages["check"] = page{section: "check", show: s.showCheck, actions: actions{"check": s.checkMigration}}
	s.pages["sheets"] = page{section: "sheets", show: s.showSheets, long: true, upload: true, actions: actions{
		"preview": s.importSheet, "import": s.importSheet,
	}}
}

// readUpload lets readForm find the fields of a form that has a file.
func (v *visit) readUpload() error {
	v.r.Body = http.MaxBytesReader(v.w, v.r.Body, maxUpload)
	err := v.r.ParseMultipartForm(maxUpload)
	if _, large := errors.AsType[*http.MaxBytesError](err); large {
		return refusal{http.StatusRequestEntityTooLarge, "a file may have up to 32 MiB: split it into several"}
	}
	if err != nil && !errors.Is(err, http.ErrNotMultipart) {
		return refusal{http.StatusBadRequest, "the file did not arrive whole: choose it again"}
	}
	return nil
}

func (s *site) showSheets(v *visit) (any, error) {
	model, err := s.catalog.Model(v.ctx)
	if err == nil && v.Query("do") == "download" && !v.posted() {
		err = v.aboveForm(s.exportSheet(v))
	}
	return struct{ Kinds []catalog.KindType }{model.Kinds}, err
}

func (s *site) exportSheet(v *visit) error {
	chosen, err := s.selected(v)
	if err != nil {
		return err
	}
	done, err := s.downloads.Take(v.ctx)
	if err != nil {
		return err
	}
	defer done()
	options := spreadsheet.ExportOptions{
		Format: spreadsheet.XLSX, Under: chosen.under, Kind: chosen.kind, Filter: chosen.filter,
	}
	name, contentType := "catalogue", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
	if v.Query("format") == string(spreadsheet.CSV) {
		options.Format, contentType = spreadsheet.CSV, "text/csv; charset=utf-8"
	}
	if len(chosen.under) > 0 {
		name = chosen.under[len(chosen.under)-1]
	}
	v.download(name+"."+string(options.Format), contentType, func(w io.Writer) error {
		_, err := spreadsheet.Export(v.ctx, s.catalog, w, options)
		return err
	})
	return nil
}

func (s *site) importSheet(v *visit) error {
	file, header, err := v.r.FormFile("file")
	if err != nil {
		return beside("file", catalog.Errorf(catalog.ErrInvalid, "choose a sheet first, as CSV or xlsx"))
	}
	defer file.Close()
	done, err := s.previews.Take(v.ctx)
	if err != nil {
		return err
	}
	defer done()
	dry := v.field("do") == "preview"
	report, err := spreadsheet.Import(v.ctx, s.catalog, file, spreadsheet.ImportOptions{DryRun: dry})
	if err != nil {
		return beside("file", err)
	}
	v.Result = struct {
		spreadsheet.Report
		File   string
		DryRun bool
		Shown  []catalog.Line
	}{report, header.Filename, dry, report.Lines[:min(len(report.Lines), linesSize)]}
	return nil
}
