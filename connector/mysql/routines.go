package mysql

import (
	"context"
	"errors"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/connector/internal/garbled"
	"github.com/stocktake/stocktake/scope"
)

const (
	attrReturns     = "returns"
	attrRoutineType = "routine_type"
)

func (r *reader) readRoutines(ctx context.Context) (routines []catalog.Item, err error) {
	if !r.config.Brings(bringRoutines) {
		return nil, nil
	}
	var database, name, routineType, returns, comment, definer string
	err = r.each(ctx, `SELECT routine_schema, routine_name, lower(routine_type), coalesce(dtd_identifier, ''), routine_comment, definer
		FROM information_schema.routines WHERE routine_schema = ?`,
		[]any{r.database}, []any{&database, &name, &routineType, &returns, &comment, &definer}, func() {
			if r.fold(database) != r.fold(r.database) {
				return // MariaDB compared the names without regard to case
			}
			// A table, a function and a procedure can all have one name.
			item := catalog.Item{Place: r.place(name + "(" + routineType + ")"), Kind: catalog.KindRoutine, Attributes: catalog.Attributes{
				{Name: catalog.AttrDescription, Value: comment},
				{Name: catalog.AttrOwner, Value: definer},
				{Name: attrReturns, Value: returns},
				{Name: attrRoutineType, Value: routineType},
			}}
			routines = append(routines, item)
		})
	if err != nil {
		return nil, err
	}
	warnings, err := r.warnings(ctx)
	if err == nil && len(warnings) > 0 {
		err = errors.New(warnings[0])
	}
	return routines, err
}

func (r *reader) addRoutines(routines []catalog.Item, p proof) {
	if !r.config.Brings(bringRoutines) {
		return
	}
	for _, routine := range routines {
		garbled.Add(r.into, routine)
	}
	proven := p.holds(func(g *grants) bool { return g.showRoutines(r.database) })
	r.into.Listed(scope.Place{r.database}, trust(proven), catalog.KindRoutine)
}
