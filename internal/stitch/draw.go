package stitch

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/stocktake/stocktake/catalog/model"
	"github.com/stocktake/stocktake/catalog/store"
	"github.com/stocktake/stocktake/internal/engine"
	"github.com/stocktake/stocktake/scope"
)

// A Statement is what a claimant now says about the links of one record. The last Statement for
// a record wins.
type Statement struct {
	Owner model.ID
	model.Lineage
}

// Draw stores and resolves the links that a source claims, and retires those that it has
// withdrawn. The filter is the source's, whose exclusions hold for names in queries too.
func (s *Stitcher) Draw(ctx context.Context, claimant string, filter scope.Filter, statements []Statement) error {
	s.stating = claimant
	defer func() { s.stating = "" }()
	defer clear(s.surveyed)
	return s.drawPages(ctx, claimant, filter, statements, engine.PageSize/2)
}

// fieldsPerPage bounds the memory that a page takes, however wide its tables are.
const fieldsPerPage = 14_000

func (s *Stitcher) drawPages(
	ctx context.Context, claimant string, filter scope.Filter, statements []Statement, size int,
) error {
	for page := range slices.Chunk(statements, size) {
		// Mentions come and go here, so what was surveyed no longer holds.
		s.finder = newFinder(s.tx.View)
		clear(s.surveyed)
		s.tx.MakeRoom()
		if err := s.drawPage(ctx, claimant, filter, page); err != nil {
			return err
		}
	}
	return nil
}

func (s *Stitcher) drawPage(ctx context.Context, claimant string, filter scope.Filter, statements []Statement) error {
	owners := make([]model.ID, len(statements))
	for i, statement := range statements {
		owners[i] = statement.Owner
	}
	before, err := s.tx.Mentions(ctx, store.MentionQuery{Owners: owners})
	if err != nil {
		return err
	}
	before = slices.DeleteFunc(before, func(m *store.Mention) bool { return m.Claimant != claimant })
	current := map[model.ID][]*store.Mention{}
	for _, m := range before {
		current[m.Owner] = append(current[m.Owner], m)
	}
	statements = slices.DeleteFunc(slices.Clone(statements), func(c Statement) bool {
		return len(c.References)+len(current[c.Owner]) == 0 && c.Query.SQL == "" && !repeated(owners, c.Owner)
	})
	owners = owners[:0]
	for _, statement := range statements {
		owners = append(owners, statement.Owner)
	}
	d, err := s.prepare(ctx, statements)
	if err != nil {
		return err
	}
	if parts := min(1+s.fieldsOf(d)/fieldsPerPage, len(statements)); parts > 1 {
		return s.drawPages(ctx, claimant, filter, statements, (len(statements)+parts-1)/parts)
	}
	results, err := s.derive(ctx, d, filter)
	if err != nil {
		return err
	}
	for i, statement := range statements {
		if owner := d.owners[statement.Owner]; owner != nil {
			results[i].seenSince = statement.SeenSince
			current[owner.ID] = results[i].replace(current[owner.ID], store.Mention{
				Owner: owner.ID, Claimant: claimant, Retired: owner.Status != model.Present,
			})
		}
	}
	var after []*store.Mention
	for _, owner := range owners {
		after = append(after, current[owner]...)
		delete(current, owner)
	}
	return s.resolve(ctx, before, after)
}

// fieldsOf counts the fields that drawing would load. It leaves out the tables that many statements
// name, which smaller pages would only load more often.
func (s *Stitcher) fieldsOf(d *derivation) (fields int) {
	const many = 8
	uses := map[model.ID]int{}
	for _, key := range d.named {
		if table := s.at(key, s.ignoresCase(key[0])); table != nil && d.owners[table.ID] == nil {
			uses[table.ID]++
		}
	}
	for table, n := range uses {
		if n < many {
			fields += s.fieldCounts[table]
		}
	}
	for _, owner := range d.owners {
		fields += owner.FieldCount
	}
	return fields
}

func repeated(ids []model.ID, id model.ID) bool {
	return slices.Contains(ids[slices.Index(ids, id)+1:], id)
}

// A derived is a statement with its query worked in.
type derived struct {
	references []model.Reference
	// allTables and allColumns say that what is not in references has been withdrawn.
	allTables, allColumns bool
	// query is set if the columns may change with the tables that it reads.
	query     model.Query
	seenSince time.Time
}

// withdraws reports whether a link retires for not being in the statement.
func (st derived) withdraws(ref model.Reference) bool {
	if ref.Seen.IsZero() {
		return st.allTables
	}
	return ref.Seen.Before(st.seenSince)
}

// replace returns the mentions of one owner after the statement. It does not change those given.
func (st derived) replace(stored []*store.Mention, blank store.Mention) []*store.Mention {
	var mentions []*store.Mention
	index := map[string]*store.Mention{}
	for _, ref := range st.references {
		key := referenceKey(ref)
		if m := index[key]; m != nil {
			m.Reference.Columns = append(m.Reference.Columns, ref.Columns...)
			m.Reference.Defines = m.Reference.Defines || ref.Defines
			continue
		}
		m := blank
		m.Reference, m.Query, index[key], mentions = ref, st.query, &m, append(mentions, &m)
		m.Reference.Columns = slices.Clip(ref.Columns) // so that appending leaves the statement's own alone
	}
	for _, old := range stored {
		m := index[referenceKey(old.Reference)]
		if m == nil && !st.withdraws(old.Reference) {
			kept := *old
			kept.Retired, mentions = blank.Retired, append(mentions, &kept)
		} else if m != nil && m.ID == 0 {
			m.ID, m.From, m.To = old.ID, old.From, old.To
			m.Unknown, m.Reference.Unknown = old.Unknown, old.Reference.Unknown
			if !st.allColumns {
				m.Reference.Columns = withEarlier(m.Reference.Columns, old.Reference.Columns)
			}
		}
	}
	for _, m := range mentions {
		m.Reference.Columns = tidyColumns(m.Reference.Columns)
	}
	keepSoleCopies(mentions)
	return mentions
}

// referenceKey is equal for references that differ at most in their columns, unless those are
// what tells them apart: two foreign keys, or two links that a log showed.
func referenceKey(ref model.Reference) string {
	key := string(ref.Relation) + " " + ref.Word + "\x00" + nameKey(ref.From) + "\x00" + nameKey(ref.To)
	if !ref.Seen.IsZero() || ref.Relation == model.References {
		for _, pair := range tidyColumns(ref.Columns) {
			key += fmt.Sprintf("\x00%q%q", pair.From, pair.To)
		}
	}
	return key
}

func nameKey(name model.Name) string {
	key := scope.Place(name.Path).String()
	if len(name.Key) > 0 {
		key += "\x00key " + name.Key.String()
	}
	name.Connection.User = "" // another login reaches the same table
	if !name.Connection.IsZero() {
		key += fmt.Sprintf("\x00%#v", name.Connection)
	}
	return key
}
