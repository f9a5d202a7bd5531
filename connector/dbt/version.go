package dbt

import (
	"context"
	"errors"
	"io/fs"
	"path"

	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/connector/internal/folder"
)

var _ connector.Versioner = Connector{}

// Version stands for the manifest and the catalog beside it.
func (Connector) Version(ctx context.Context, config connector.Config) (string, error) {
	root, manifest, err := findManifest(config.Settings[folder.SettingPath])
	if err != nil {
		return "", err
	}
	defer root.Close()
	ofManifest, err := folder.FileVersion(ctx, root.FS(), manifest)
	if err != nil {
		return "", err
	}
	ofCatalog, err := folder.FileVersion(ctx, root.FS(), path.Join(path.Dir(manifest), catalogFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	return ofManifest + ofCatalog, nil
}
