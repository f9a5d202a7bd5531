package folder

import (
	"context"
	"fmt"
	"io"
	"io/fs"

	"github.com/zeebo/xxh3"
)

// FileVersion returns the version of one file. It goes by the content as well as the time, which a
// copy or a coarse clock can leave as it was.
func FileVersion(ctx context.Context, tree fs.FS, name string) (string, error) {
	// Opening a named pipe could wait for ever.
	info, err := fs.Stat(tree, name)
	if err != nil {
		return "", err
	}
	if !info.Mode().IsRegular() {
		return "", fmt.Errorf("%s is not a file", name)
	}
	f, err := tree.Open(name)
	if err != nil {
		return "", err
	}
	defer f.Close()
	defer context.AfterFunc(ctx, func() { f.Close() })()
	content := xxh3.New()
	if _, err := io.Copy(content, f); err != nil {
		return "", err
	}
	return fmt.Sprintf("%q %d %x", name, info.ModTime().UnixNano(), content.Sum128().Bytes()), ctx.Err()
}
