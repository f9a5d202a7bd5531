package sqlitestore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"sync"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/internal/sqliteuri"
)

const (
	idleConnections = 4
	// minFileSize is SQLite's smallest page. It would take a shorter file for an empty one.
	minFileSize = 512
)

// Open opens the store in a file, which it creates, for its owner alone, if there
// is none. A file that holds anything else gives [catalog.ErrNotAStore] and is left
// as it is. Opening a store that is up to date writes nothing.
func Open(ctx context.Context, path string) (*Store, error) { return open(ctx, path, true) }

// OpenExisting is [Open], but where there is no store yet it creates nothing and
// returns an error that matches [fs.ErrNotExist].
func OpenExisting(ctx context.Context, path string) (*Store, error) { return open(ctx, path, false) }

func open(ctx context.Context, path string, create bool) (*Store, error) {
	s, err := openFile(ctx, path, create)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	if sqliteErr, ok := errors.AsType[*sqlite.Error](err); ok && sqliteErr.Code() == sqlite3.SQLITE_NOTADB {
		err = notAStore("it is no SQLite database")
	}
	if err != nil {
		return nil, fmt.Errorf("store %s: %w", path, err)
	}
	return s, nil
}

func notAStore(why string) error {
	return fmt.Errorf("%w (%s): give the path of a store, or of a file that does not exist yet", catalog.ErrNotAStore, why)
}

func openFile(ctx context.Context, path string, create bool) (*Store, error) {
	if create {
		if err := createFile(path); err != nil {
			return nil, err
		}
	}
	switch info, err := os.Stat(path); {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, notAStore("it is no regular file")
	case info.Size() > 0 && info.Size() < minFileSize:
		return nil, notAStore("it is no SQLite database")
	}
	// Closing a connection that may write folds a leftover log into the file, so
	// first make sure that the file is ours.
	if _, err := os.Stat(path + "-wal"); err == nil {
		probe, _, err := connect(ctx, path, "ro")
		if err != nil {
			return nil, err
		}
		defer probe.Close()
	}
	s, version, err := connect(ctx, path, "rw")
	switch {
	case err != nil:
		return nil, err
	case version == 0 && !create:
		err = fs.ErrNotExist
	case version == 0:
		err = s.initialize(ctx)
	}
	if err == nil {
		err = s.upgrade(ctx, version)
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// creating keeps a new file from being opened by SQLite while createFile still has
// it open: closing any descriptor drops all of the process's locks on a file.
var creating sync.Mutex

func createFile(path string) error {
	creating.Lock()
	defer creating.Unlock()
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	switch {
	case errors.Is(err, fs.ErrExist):
		return nil
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("the folder %s does not exist: create it, or choose another path", filepath.Dir(path))
	case err != nil:
		return err
	}
	return file.Close()
}

// connect opens a file that is a store or empty, and returns the version of its schema.
func connect(ctx context.Context, path, mode string) (*Store, int64, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, 0, err
	}
	settings := url.Values{"mode": {mode}, "_pragma": {
		"busy_timeout(3)",              // longer waits are ours, which poll more often
		"cache_size(-4000)",            // KB
		"journal_size_limit(67108864)", // a large pass does not leave a large log for good
		"synchronous(FULL)",
		"temp_store(MEMORY)", // or an insert of many rows copies each page that it changes to a temporary file
	}}
	connector, err := sqlite.NewConnector(sqliteuri.Of(path, settings.Encode()))
	if err != nil {
		return nil, 0, err
	}
	db := sql.OpenDB(keepingConnector{connector})
	db.SetMaxIdleConns(idleConnections)
	s := newStore(db, true)
	found, err := s.inspect(ctx)
	if err == nil && found.foreign {
		err = notAStore("it is a SQLite database of something else")
	}
	if err != nil {
		return nil, 0, errors.Join(err, s.Close())
	}
	return s, found.version, nil
}

func (s *Store) initialize(ctx context.Context) error {
	return s.store.Patiently(ctx, func() error {
		_, err := s.db.ExecContext(ctx, "PRAGMA page_size = 8192; PRAGMA journal_mode = WAL")
		return err
	})
}
