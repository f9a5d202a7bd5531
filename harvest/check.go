package harvest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/internal/check"
	"github.com/stocktake/stocktake/internal/engine"
	"github.com/stocktake/stocktake/internal/replay"
	"github.com/stocktake/stocktake/internal/stitch"
	"github.com/stocktake/stocktake/lineage/sqlparse"
	"github.com/stocktake/stocktake/scope"
)

// A Migration is SQL that is to be run on a source. Of a file that also says how to undo it, as those
// of goose and dbmate do, only the first half counts.
type Migration struct {
	// Paths are files and folders, played in the order in which a migration tool would run them.
	Paths []string
	// Scripts are played after those, in the order given.
	Scripts []Script
	// Database is the one in which it runs. It may be empty if only one has the tables that it names.
	Database string
	// Schema is that of its bare names. It is empty for the usual one, such as public or dbo.
	Schema string
}

// A Script is SQL, with the name of its file for the report.
type Script struct {
	Name string `json:"name,omitempty"`
	SQL  string `json:"sql"`
}

// CandidateOptions adjusts the check of a candidate.
type CandidateOptions struct {
	// Database is the catalogued one that the candidate's only database stands for, whatever that is called.
	// It may be empty if one of them is more like it than the others.
	Database string
}

// CheckMigration plays a migration onto what the catalogue holds of a source, and reports what it would
// change and break. It does not open the source, and needs only the right to view assets and a store that can be read.
func (h *Harvester) CheckMigration(ctx context.Context, code string, migration Migration) (*Check, error) {
	return h.check(ctx, code, func(v *engine.View, s checked) (*check.Outcome, error) {
		files, notes, err := migration.files(ctx, s.dialect)
		if err != nil {
			return nil, catalog.Errorf(catalog.ErrInvalid, "%w", err)
		}
		outcome, err := check.Play(ctx, v, check.Input{
			System: s.System, Filter: s.filter, Dialect: s.dialect, Files: files,
			Database: migration.Database, Schema: migration.Schema,
		})
		if err == nil {
			outcome.Notes = append(notes, outcome.Notes...)
		}
		return outcome, err
	})
}

// CheckCandidate is [Harvester.CheckMigration] for a source as it would be after a change: a snapshot of a pull
// request's database, dbt target or SQL folder, such as connector.Capture takes.
func (h *Harvester) CheckCandidate(
	ctx context.Context, code string, candidate *catalog.Snapshot, options CandidateOptions,
) (*Check, error) {
	if candidate == nil {
		return nil, catalog.Errorf(catalog.ErrInvalid, "there is no candidate to check")
	}
	if err := candidate.Err(); err != nil {
		return nil, catalog.Errorf(catalog.ErrInvalid, "%w", err)
	}
	return h.check(ctx, code, func(v *engine.View, s checked) (*check.Outcome, error) {
		if spoken, err := sqlparse.ParseDialect(candidate.Origin.Technology); err == nil {
			s.dialect = spoken
		}
		return check.Compare(ctx, v, check.Candidate{
			System: s.System, Source: code, Filter: s.filter, Dialect: s.dialect,
			Snapshot: candidate, Database: options.Database,
		})
	})
}

// CheckFrom is CheckCandidate of a snapshot file, which is refused if it is malformed, cut short or larger
// than the memory budget.
func (h *Harvester) CheckFrom(
	ctx context.Context, code string, file io.Reader, options CandidateOptions,
) (*Check, error) {
	if err := h.core.Read(ctx, catalog.ViewAssets, func(*engine.View) error { return nil }); err != nil {
		return nil, err
	}
	candidate, err := h.readSnapshot(file)
	if err != nil {
		return nil, err
	}
	return h.CheckCandidate(ctx, code, candidate, options)
}

// checked is the source that a change is proposed to.
type checked struct {
	Source
	filter  scope.Filter
	dialect sqlparse.Dialect
}

func (h *Harvester) check(
	ctx context.Context, code string, find func(*engine.View, checked) (*check.Outcome, error),
) (result *Check, err error) {
	err = h.core.Read(ctx, catalog.ViewAssets, func(v *engine.View) error {
		stored, err := loadSource(ctx, v, code)
		if err != nil {
			return err
		}
		// What a change does cannot be told from a part of the system, nor said without naming the rest.
		if err := v.RequireOver(ctx, catalog.Key{stored.System}, catalog.ViewAssets); err != nil {
			return err
		}
		isConfined := v.Branches() != nil
		v = v.Whole()
		source := checked{Source: stored.Source}
		if source.filter, err = stored.filter(); err != nil {
			return err
		}
		if source.dialect, err = stitch.DialectOf(ctx, v, stored.System); err != nil {
			return err
		}
		outcome, err := find(v, source)
		if err == nil {
			result, err = assess(ctx, v, code, outcome)
		}
		if err == nil && isConfined { // a view may read another system
			for i := range result.Findings {
				f := &result.Findings[i]
				engine.ConcealCode(&f.Line)
				for j := range f.Curated {
					f.Curated[j].Attributes = engine.WithoutCode(f.Curated[j].Attributes)
				}
			}
		}
		return err
	})
	return result, err
}

func (m Migration) files(
	ctx context.Context, dialect sqlparse.Dialect,
) (files []*replay.File, notes []string, _ error) {
	options, folders := replay.FolderOptions{Dialect: dialect}, false
	for _, at := range m.Paths {
		read, err := replay.ReadFolder(ctx, at, options)
		if err != nil {
			return nil, nil, err
		}
		within := filepath.Dir(at)
		if info, err := os.Stat(at); err == nil && info.IsDir() {
			within, folders = at, true
		}
		for _, f := range read {
			f.Path = path.Join(filepath.ToSlash(within), f.Path)
			if !slices.ContainsFunc(files, func(other *replay.File) bool { return other.Path == f.Path }) {
				files = append(files, f)
			}
		}
	}
	if !folders {
		var undoing []*replay.File
		files, undoing = replay.Arrange(files)
		for _, f := range undoing {
			notes = append(notes, f.Path+" was left out, since it undoes a migration")
		}
	}
	for i, script := range m.Scripts {
		if script.Name == "" {
			script.Name = fmt.Sprintf("script %d", i+1)
		}
		files = append(files, replay.NewFile(script.Name, []byte(script.SQL), options))
	}
	if len(files) == 0 {
		return nil, nil, errors.New("there is no migration to check: give a file, a folder or a script")
	}
	return files, notes, nil
}
