package replay

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/stocktake/stocktake/internal/parallel"
	"github.com/stocktake/stocktake/lineage/sqlparse"
)

const (
	// maxFolderBytes bounds the text that is held at once.
	maxFolderBytes = 2 << 30

	// LostLetter stands for bytes that were not text.
	LostLetter = "\uFFFD"
	// EncodingAdvice is the way out when there are such.
	EncodingAdvice = "name its encoding in the URL, like encoding=windows-1252"
)

// A File is one script, or something that could not be read and might hold some.
type File struct {
	Path string // from the folder, with slashes
	Text string
	Err  error
	// Saved is when it was last written.
	Saved time.Time
	// Garbled is the first line that was not valid text, or 0.
	Garbled int
	// Migration says that it runs once, in its turn, so that the data it moves is history.
	Migration bool

	// The rest are set by playing it.

	// TearsDown says that it was not played, since it has no number, makes nothing, and drops every table.
	TearsDown bool
	// Problems are those that left some of a statement unread.
	Problems []sqlparse.Problem
	// Blind is the first line of unread text that might define or change anything at all, or 0.
	Blind int
	// Partial says that [File.Job] may not be all.
	Partial bool

	activity *activity // nil if it reads and moves no data
}

// Job returns the data that the file itself reads and moves, in the names that things have at the end.
func (f *File) Job() sqlparse.Lineage {
	if f.activity == nil {
		return sqlparse.Lineage{}
	}
	return f.activity.job
}

// FolderOptions say how to read a folder. The zero value reads all of it, as UTF-8.
type FolderOptions struct {
	// Dialect picks the Liquibase changesets that are for one kind of database only.
	Dialect sqlparse.Dialect
	// Skip holds valid globs of files and folders to leave unread.
	Skip []string
	// Encoding is that of files with no byte order mark.
	Encoding encoding.Encoding
}

func isSQL(name string) bool {
	switch strings.ToLower(path.Ext(name)) {
	case ".sql", ".ddl", ".dml", ".tsql", ".psql", ".pgsql", ".plsql", ".hql",
		".pls", ".pks", ".pkb", ".pck", ".prc", ".fnc", ".trg", ".vw":
		return true
	}
	return false
}

// ReadFolder returns the files of a folder, or the one file at dir, in the order in which they are played.
func ReadFolder(ctx context.Context, dir string, opts FolderOptions) ([]*File, error) {
	info, err := os.Stat(dir)
	if err != nil {
		return nil, fmt.Errorf("%w: check the path", err)
	}
	top, start := dir, "."
	if !info.IsDir() {
		top, start = filepath.Split(dir)
	}
	root, err := os.OpenRoot(cmp.Or(top, "."))
	if err != nil {
		return nil, err
	}
	defer root.Close()
	files, err := list(ctx, root.FS(), start, opts.Skip)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	if info.IsDir() {
		files = inOrder(root.FS(), filepath.Base(dir), files)
	}
	err = parallel.Each(ctx, files, func(f *File) {
		if f.Err == nil {
			f.Err = f.read(root, opts)
		}
	})
	if err == nil && !slices.ContainsFunc(files, func(f *File) bool {
		return f.Err != nil || strings.TrimSpace(f.Text) != ""
	}) {
		err = fmt.Errorf("%s holds no SQL: no file there ends in .sql, or all are empty", dir)
	}
	return files, err
}

func list(ctx context.Context, tree fs.FS, start string, skip []string) ([]*File, error) {
	var files []*File
	var total int64
	err := fs.WalkDir(tree, start, func(at string, entry fs.DirEntry, err error) error {
		if at == start && (err != nil || entry.IsDir()) {
			return err
		}
		name := entry.Name()
		sql := at == start || isSQL(at)
		if at != start && (strings.HasPrefix(name, ".") || isNotRun(tree, at, entry) || skipped(skip, at)) {
			if entry.IsDir() {
				return fs.SkipDir
			}
			return nil
		}
		// A link with no extension may be a folder of scripts that has moved out of reach.
		if err == nil && !entry.IsDir() && (sql || entry.Type() == fs.ModeSymlink && path.Ext(name) == "") {
			var info fs.FileInfo
			switch info, err = fs.Stat(tree, at); {
			case err != nil || info.IsDir() || !sql:
			case !info.Mode().IsRegular():
				err = errors.New("it is not an ordinary file")
			case info.Size() > sqlparse.MaxBytes:
				err = fmt.Errorf("it is over the limit of %d MB: split it, or name it in skip=", sqlparse.MaxBytes>>20)
			default:
				files, total = append(files, &File{Path: at, Saved: info.ModTime()}), total+info.Size()
			}
		}
		if err != nil {
			files = append(files, &File{Path: at, Err: err})
		}
		if total > maxFolderBytes {
			return fmt.Errorf("it holds over %d MB of SQL: leave data dumps out with skip=", maxFolderBytes>>20)
		}
		return ctx.Err()
	})
	return files, err
}

func skipped(globs []string, at string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		whole, _ := path.Match(glob, at) // it was checked with the settings
		last, _ := path.Match(glob, path.Base(at))
		return whole || last
	})
}

func (f *File) read(root *os.Root, opts FolderOptions) error {
	data, err := root.ReadFile(f.Path)
	if err != nil {
		return err
	}
	return f.decode(data, opts)
}

// NewFile returns a script that is given as it was saved, and not read from a folder.
func NewFile(name string, data []byte, opts FolderOptions) *File {
	f := &File{Path: name}
	f.Err = f.decode(data, opts)
	return f
}

func (f *File) decode(data []byte, opts FolderOptions) error {
	data, _, err := transform.Bytes(unicode.BOMOverride(cmp.Or(opts.Encoding, encoding.Nop).NewDecoder()), data)
	if err != nil {
		return err
	}
	if bytes.IndexByte(data, 0) >= 0 {
		return errors.New("it is not text; if it is UTF-16 with no byte order mark, add encoding=utf-16le to the URL")
	}
	// Line ends must not make a definition differ between two checkouts.
	data = bytes.ReplaceAll(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	end, number := 0, 0
	for line := range bytes.Lines(data) {
		isComment := bytes.HasPrefix(line, []byte("--")) || bytes.HasPrefix(line, []byte("#"))
		if isComment && undoMark.Match(line) {
			f.Migration = true
			break
		}
		f.Migration = f.Migration || isComment && upMark.Match(line)
		end, number = end+len(line), number+1
		if f.Garbled == 0 && !utf8.Valid(line) {
			f.Garbled = number
		}
	}
	f.Text = strings.ToValidUTF8(string(data[:end]), LostLetter)
	if liquibaseMark.MatchString(f.Text) {
		f.readChangesets(opts.Dialect)
	} else if f.Migration {
		f.Text = hashMark.ReplaceAllString(f.Text, "--")
	}
	return nil
}
