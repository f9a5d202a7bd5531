package pages

import (
	"slices"
	"strings"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/lineage"
)

// affectedSize is how many assets are named for one change.
const affectedSize = 25

func (s *site) showCheck(v *visit) (any, error) {
	sources, err := s.sourceRows(v)
	return slices.DeleteFunc(sources, func(source sourceRow) bool {
		return source.Passive() || !v.CanAt(catalog.Key{source.System}, catalog.ViewAssets)
	}), err
}

type checkResult struct {
	*harvest.Check
	// Shown has what breaks first.
	Shown   []finding
	Comment string
}

type finding struct {
	*harvest.Finding
	Named   []lineage.Affected
	Unnamed int
}

func (s *site) checkMigration(v *visit) error {
	if v.field("sql") == "" {
		return beside("sql", catalog.Errorf(catalog.ErrInvalid, "paste the statements of a migration first"))
	}
	done, err := s.previews.Take(v.ctx)
	if err != nil {
		return err
	}
	defer done()
	check, err := s.harvester.CheckMigration(v.ctx, v.field("source"), harvest.Migration{
		// It is not trimmed, so that the numbers of its lines hold.
		Scripts:  []harvest.Script{{Name: "migration", SQL: unixLines(v.r.PostForm.Get("sql"))}},
		Database: v.field("database"), Schema: v.field("schema"),
	})
	if err != nil {
		return err
	}
	result := checkResult{Check: check}
	for _, breaks := range []bool{true, false} {
		for i := range check.Findings {
			if f := &check.Findings[i]; f.Breaks == breaks && len(result.Shown) < rowsSize {
				all := f.Outermost()
				named := all[:min(len(all), affectedSize)]
				result.Shown = append(result.Shown, finding{f, named, len(all) - len(named)})
			}
		}
	}
	var comment strings.Builder
	err = check.WriteMarkdown(&comment)
	result.Comment = comment.String()
	v.Result = result
	return err
}
