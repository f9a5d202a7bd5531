package sqlite

import (
	"context"
	"fmt"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/scope"
)

type session struct{ path string }

func (s session) Origin() catalog.Origin {
	return catalog.Origin{
		Technology: technology,
		IgnoreCase: true,
		Server:     s.path,
		Addresses:  []catalog.Connection{{Technology: technology, Host: s.path}},
	}
}

func (session) Containers(ctx context.Context, into *catalog.Snapshot) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	into.Add(catalog.Item{Place: scope.Place{container}, Kind: catalog.KindDatabase})
	into.Listed(nil, scope.Complete)
	return nil
}

func (s session) Read(ctx context.Context, name string, into *catalog.Snapshot) error {
	if name != container {
		return fmt.Errorf("a SQLite file has no database %q, only %s", name, container)
	}
	f, err := openFile(ctx, s.path)
	if err != nil {
		return err
	}
	defer f.close()
	place, version := scope.Place{container}, ""
	if into.Versioned() {
		version, _ = f.version(ctx) // with none, reading will say what is wrong
	}
	if into.Recall(place, version) {
		return nil
	}
	if err := read(ctx, f, into); err != nil {
		return fmt.Errorf("reading %s: %w", s.path, err)
	}
	into.Listed(place, scope.Complete)
	into.Keep(place, version)
	return nil
}

func (session) Close() error { return nil }
