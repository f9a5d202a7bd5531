package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	_ "time/tzdata" // schedules name zones, and a container may have none

	"github.com/spf13/pflag"

	"github.com/stocktake/stocktake/cmd/internal/wiring"
	"github.com/stocktake/stocktake/internal/secrets"
)

func main() {
	signal.Ignore(syscall.SIGPIPE) // a log reader that leaves must not end the server
	ctx, restore := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, restore) // a second signal kills
	wiring.BoundGarbage()
	os.Exit(execute(ctx, os.Args[1:], os.Stdout, os.Stderr))
}

// execute is the whole program, and returns its exit status. Ending ctx shuts it down.
func execute(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	c, err := parseFlags(args, stdout, stderr)
	switch {
	case errors.Is(err, pflag.ErrHelp):
		return 0
	case err != nil && secrets.Suspect(err.Error()):
		fmt.Fprintln(stderr, "stocktaked: a flag is wrong, and seems to hold a password: see --help")
		return 2
	case err != nil:
		fmt.Fprintln(stderr, "stocktaked:", err)
		return 2
	case c.version:
		fmt.Fprintln(stdout, "stocktaked", wiring.Version())
		return 0
	}
	defer wiring.Profile(stderr)()
	start := serve
	if c.demo {
		start = serveDemo
	}
	if err := start(ctx, c, stdout); err != nil {
		fmt.Fprintln(stderr, "stocktaked:", err)
		return 1
	}
	return 0
}
