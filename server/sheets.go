package server

import (
	"cmp"
	"context"
	"io"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/sheet"
	"github.com/stocktake/stocktake/server/internal/rest"
)

const workbookType = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"

func (s *Server) addSheets(api *rest.API) {
	rest.Stream(api, rest.Op{
		ID: "export-sheet", Route: "GET /sheet", Summary: "Download what people wrote, as a sheet to edit",
		Long: true, Download: true, Gives: []string{rest.CSV, workbookType},
	}, s.exportSheet)
	rest.JSON(api, rest.Op{
		ID: "import-sheet", Route: "POST /sheet", Summary: "Write the edited cells of a sheet, all or none",
		Long: true, Heavy: true, Takes: "application/octet-stream",
	}, s.importSheet)
}

type exportSheetInput struct {
	Under  rest.Key       `query:"under" doc:"A key: that asset and all beneath it. Without it, the whole catalogue."`
	Kind   catalog.Kind   `query:"kind"`
	Status catalog.Status `query:"status"`
	Format sheet.Format   `query:"format" enum:"csv,xlsx" doc:"The default is csv."`
	rest.Filtered
}

func (s *Server) exportSheet(ctx context.Context, in *exportSheetInput) (rest.File, error) {
	options := sheet.ExportOptions{
		Format: cmp.Or(in.Format, sheet.CSV), Under: in.Under.Key, Kind: in.Kind, Status: in.Status,
		Filter: in.Filter(),
	}
	file := rest.File{Type: rest.CSV, Name: "stocktake-sheet." + string(options.Format), Write: func(w io.Writer) error {
		_, err := sheet.Export(ctx, s.catalog, w, options)
		return err
	}}
	if options.Format == sheet.XLSX {
		file.Type = workbookType
	}
	return file, nil
}

type importSheetInput struct {
	DryRun bool `query:"dry_run" doc:"Only report."`
	rest.Upload
}

func (s *Server) importSheet(ctx context.Context, in *importSheetInput) (sheet.Report, error) {
	return sheet.Import(ctx, s.catalog, in, sheet.ImportOptions{DryRun: in.DryRun})
}
