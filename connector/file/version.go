package file

import (
	"context"
	"os"
	"path/filepath"

	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/connector/internal/folder"
)

var _ connector.Versioner = Connector{}

// Version stands for the file's content and the time that it was saved.
func (Connector) Version(ctx context.Context, config connector.Config) (string, error) {
	path := config.Settings[settingPath]
	return folder.FileVersion(ctx, os.DirFS(filepath.Dir(path)), filepath.Base(path))
}
