//go:build unix

package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// tblsReading is how long tbls took only to read the estate. It is not run here.
const tblsReading = 18 * time.Second

// measureDocs times a dictionary of the estate, straight from its URL, and so with a whole sync each time.
func (b *bench) measureDocs(ctx context.Context) error {
	if err := b.build(ctx, standard()); err != nil {
		return err
	}
	fmt.Print("\n`docs` of the estate, from its URL\n\n" +
		"| format | folder | time | peak memory | CPU time | target |\n|---|---|---|---|---|---|\n")
	for _, format := range []string{"markdown", "html"} {
		for _, folder := range []string{"new", "up to date"} {
			cost, err := b.median(func(round int) (sample, error) {
				out := filepath.Join(b.dir, "docs", fmt.Sprint(format, round))
				return timed(ctx, nil, b.binary(), "docs", b.server.URL(standard().database(0)), "--out", out,
					"--format", format)
			})
			if err != nil {
				return err
			}
			fmt.Printf("| %s | %s | %s | %.2f s | %s |\n",
				format, folder, cost, cost.cpu.Seconds(), atMost(cost.wall.Seconds(), tblsReading.Seconds()/10, " s"))
		}
	}
	return os.RemoveAll(filepath.Join(b.dir, "docs"))
}
