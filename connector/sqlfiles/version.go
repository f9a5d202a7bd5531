package sqlfiles

import (
	"context"
	"fmt"
	"strconv"

	"github.com/zeebo/xxh3"

	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/connector/internal/querylog"
)

var _ connector.Versioner = Connector{}

// Version stands for the text of the files, their times, and the order in which they are played. With
// a log of queries there is none, since links age by the clock.
func (Connector) Version(ctx context.Context, config connector.Config) (string, error) {
	opts, err := readOptions(config.Settings)
	if err != nil || config.Settings[querylog.SettingFile] != "" {
		return "", err
	}
	files, err := readFolder(ctx, config, opts)
	if err != nil {
		return "", err
	}
	sum := xxh3.New()
	for _, f := range files {
		if f.Err != nil {
			return "", f.Err
		}
		// The time tells of a file that was changed, and changed back, while the folder was being read.
		fmt.Fprintln(sum, strconv.Quote(f.Path), f.Saved.UnixNano(), f.Migration, f.Garbled, xxh3.HashString128(f.Text))
	}
	return fmt.Sprintf("%x", sum.Sum128().Bytes()), nil
}
