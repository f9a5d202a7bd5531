package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/cmd/internal/display"
)

// A status is an exit status. As an error, it ends a command that has said all there is to say.
type status int

const (
	statusDone    status = 0
	statusFailed  status = 1
	statusUsage   status = 2
	statusPartial status = 3
	statusTripped status = 4
)

func (s status) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// err returns nil for statusDone.
func (s status) err() error {
	if s == statusDone {
		return nil
	}
	return s
}

func worst(a, b status) status {
	order := []status{statusDone, statusPartial, statusTripped, statusFailed, statusUsage}
	return order[max(slices.Index(order, a), slices.Index(order, b))]
}

// A statusError gives an error its exit status.
type statusError struct {
	status status
	error
}

func (e *statusError) Unwrap() error { return e.error }

func usagef(format string, args ...any) error {
	return &statusError{statusUsage, fmt.Errorf(format, args...)}
}

func asUsage(err error) error {
	if err == nil {
		return nil
	}
	return &statusError{statusUsage, err}
}

// asFailure marks an error as no fault of the command line. To the library, a damaged file is
// as invalid as a bad pattern.
func asFailure(err error) error {
	if err == nil {
		return nil
	}
	return &statusError{statusFailed, err}
}

// report prints an error as one line, and returns its status.
func (a *app) report(ctx context.Context, err error) status {
	if quiet, ok := errors.AsType[status](err); ok || err == nil || errors.Is(err, display.ErrClosed) {
		return quiet
	}
	if ctx.Err() != nil && (errors.Is(err, ctx.Err()) || errors.Is(err, context.Cause(ctx))) {
		a.say("stocktake: interrupted")
		return statusFailed
	}
	a.say("stocktake: %s", strings.ReplaceAll(withFlags(strings.TrimSpace(err.Error())), "\n", "; "))
	if marked, ok := errors.AsType[*statusError](err); ok {
		return marked.status
	}
	if errors.Is(err, catalog.ErrInvalid) {
		return statusUsage
	}
	return statusFailed
}

// withFlags adds what to type to a message of the library, which names no flag.
func withFlags(message string) string {
	for words, flag := range map[string]string{
		"accept the loss": "--accept-loss", "say which it runs in": "--database", "say which it stands for": "--database",
		"force the removal": "--force", "say which schema the migration runs in": "--schema",
	} {
		message = strings.ReplaceAll(message, words, words+" ("+flag+")")
	}
	return message
}
