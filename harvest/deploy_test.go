package harvest_test

import (
	"fmt"
	"slices"
	"strconv"

	"pgregory.net/rapid"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/internal/testkit/toy"
	"github.com/stocktake/stocktake/scope"
)

// The depths of the objects in an estate.
const (
	atDatabase = iota + 1
	atSchema
	atTable
	atColumn
	atField
)

// An object is a schema, a table, a column or a nested field, as a database has it.
type object struct {
	name, typ string
	id        int
	// is names the logical thing that it is, or a copy of. A stand-in is a copy that a deploy has
	// not yet put in place, or no longer needs.
	is      string
	standIn bool

	parent   *object
	children []*object
	// vacated are the names that its children have had.
	vacated []string
	lastID  int
}

func (o *object) place() scope.Place {
	if o.parent == nil {
		return scope.Place{o.name}
	}
	return o.parent.place().Child(o.name)
}

func (o *object) depth() int { return len(o.place()) }

func (o *object) walk(visit func(*object)) {
	visit(o)
	for _, child := range o.children {
		child.walk(visit)
	}
}

func (o *object) table() *object {
	if o.depth() > atTable {
		return o.parent.table()
	}
	return o
}

// An estate is a database that deploys change, and that keeps the truth: which object is which thing.
type estate struct {
	root *object
	// reusesIDs gives a new table or schema the id of one that was dropped, as a restore does.
	reusesIDs bool
	freeIDs   []int
	serial    int
	// pause is called between the statements of a deploy.
	pause func()
}

func newEstate() *estate {
	e := &estate{root: &object{name: "d", id: 1, lastID: 1}}
	e.create(e.root, "p0")
	e.create(e.root, "q0")
	return e
}

func (e *estate) unique(prefix string) string {
	e.serial++
	return prefix + strconv.Itoa(e.serial)
}

// newName keeps the first letter of a schema, by which two sources divide them.
func (e *estate) newName(like *object) string { return e.unique(like.name[:1]) }

func (e *estate) attach(o, parent *object, name string) *object {
	o.name, o.parent, parent.children = name, parent, append(parent.children, o)
	return o
}

func (e *estate) detach(o *object) {
	o.parent.children = slices.DeleteFunc(o.parent.children, func(sibling *object) bool { return sibling == o })
	o.parent.vacated = append(o.parent.vacated, o.name)
}

func (e *estate) number(o *object) {
	switch last := len(e.freeIDs) - 1; {
	case o.depth() > atTable:
		o.table().lastID++
		o.id = o.table().lastID
	case e.reusesIDs && last >= 0:
		o.id, e.freeIDs = e.freeIDs[last], e.freeIDs[:last]
	default:
		e.root.lastID++
		o.id = e.root.lastID
	}
}

// create adds a new thing, which is like no other: all that two tables share is a column called id.
func (e *estate) create(parent *object, name string) *object {
	o := e.attach(&object{is: e.unique("thing"), typ: e.unique("type")}, parent, name)
	e.number(o)
	switch o.depth() {
	case atSchema:
		for range 3 {
			e.create(o, e.unique("t"))
		}
	case atTable:
		e.create(o, "id").typ = "int"
		for range 4 {
			e.create(o, e.unique("c"))
		}
		for range 2 {
			e.create(o.children[4], e.unique("f"))
		}
	}
	return o
}

func (e *estate) drop(o *object) {
	e.detach(o)
	o.walk(func(gone *object) {
		if gone.depth() <= atTable {
			e.freeIDs = slices.Insert(e.freeIDs, 0, gone.id)
		}
	})
}

func (e *estate) rename(o *object, name string) {
	o.parent.vacated = append(o.parent.vacated, o.name)
	o.name = name
}

func (e *estate) copy(o, parent *object, name string) *object {
	twin := e.attach(&object{is: o.is, typ: o.typ, standIn: true}, parent, name)
	e.number(twin)
	for _, child := range o.children {
		e.copy(child, twin, child.name)
	}
	return twin
}

func succeed(old, next *object) {
	old.walk(func(o *object) { o.standIn = true })
	next.walk(func(o *object) { o.standIn = false })
}

// A deploy changes one object, and maybe a second. A plain one leaves no doubt to a source with
// ids, if no sync falls in the middle of it.
type deploy struct {
	name  string
	plain bool
	run   func(e *estate, t *rapid.T, o, other *object)
}

var deploys = []deploy{
	{"rename", true, func(e *estate, _ *rapid.T, o, _ *object) { e.rename(o, e.newName(o)) }},
	{"move", true, func(e *estate, t *rapid.T, o, _ *object) {
		name, parent := e.newName(o), o.parent
		if o.depth() == atTable && len(parent.children) > 2 {
			parent = rapid.SampledFrom(e.root.children).Draw(t, "schema")
		}
		e.detach(o)
		e.attach(o, parent, name)
	}},
	{"copy and drop", false, func(e *estate, _ *rapid.T, o, _ *object) {
		twin := e.copy(o, o.parent, e.newName(o))
		e.pause()
		e.drop(o)
		succeed(o, twin)
	}},
	{"drop and reload", false, func(e *estate, _ *rapid.T, o, _ *object) {
		e.drop(o)
		e.pause()
		succeed(o, e.copy(o, o.parent, e.newName(o)))
	}},
	{"rebuild", true, func(e *estate, _ *rapid.T, o, _ *object) {
		e.drop(o)
		e.pause()
		succeed(o, e.copy(o, o.parent, o.name))
	}},
	{"swap", true, func(e *estate, _ *rapid.T, o, _ *object) {
		name := o.name
		twin := e.copy(o, o.parent, e.unique(name+"_new"))
		e.pause()
		e.rename(o, e.unique(name+"_old"))
		e.pause()
		e.rename(twin, name)
		succeed(o, twin)
		e.pause()
		e.drop(o)
	}},
	{"chain", true, func(e *estate, _ *rapid.T, o, other *object) {
		name := other.name
		e.rename(other, e.newName(other))
		e.pause()
		e.rename(o, name)
	}},
	{"exchange", true, func(e *estate, _ *rapid.T, o, other *object) {
		name, otherName := o.name, other.name
		e.rename(o, e.newName(o))
		e.pause()
		e.rename(other, name)
		e.pause()
		e.rename(o, otherName)
	}},
	{"drop", true, func(e *estate, _ *rapid.T, o, _ *object) {
		if len(o.parent.children) > 2 && (o.depth() != atColumn || len(o.parent.children) > 4) {
			e.drop(o)
		}
	}},
	{"reuse a name", true, func(e *estate, t *rapid.T, o, _ *object) {
		free := slices.DeleteFunc(slices.Clone(o.parent.vacated), func(name string) bool {
			return slices.ContainsFunc(o.parent.children, func(sibling *object) bool { return sibling.name == name })
		})
		e.create(o.parent, rapid.SampledFrom(append(free, e.newName(o))).Draw(t, "name"))
	}},
	{"rename and reuse", true, func(e *estate, _ *rapid.T, o, _ *object) {
		name := o.name
		e.rename(o, e.newName(o))
		e.pause()
		e.create(o.parent, name)
	}},
}

// render makes a world show the estate as it is now.
func (e *estate) render(w *toy.World) {
	var fields func(*object) []catalog.Field
	fields = func(o *object) (all []catalog.Field) {
		for i, child := range o.children {
			all = append(all, catalog.Field{
				Name: child.name, NativeID: strconv.Itoa(child.id), Fields: fields(child),
				Attributes: catalog.Attributes{{Name: catalog.AttrType, Value: child.typ}},
			})
			if o.depth() > atTable {
				all[i].Attributes = append(all[i].Attributes, catalog.Attribute{Name: catalog.AttrPosition, Value: strconv.Itoa(i + 1)})
				all[i].NativeID = map[bool]string{false: all[i].NativeID}[w.NoIDs]
			}
		}
		return all
	}
	w.Things = nil
	kinds := map[int]catalog.Kind{atDatabase: catalog.KindDatabase, atSchema: catalog.KindSchema, atTable: catalog.KindTable}
	e.root.walk(func(o *object) {
		if kind, isRecord := kinds[o.depth()]; isRecord {
			item := catalog.Item{Place: o.place(), Kind: kind, NativeID: strconv.Itoa(o.id)}
			if kind == catalog.KindTable {
				item.Fields, item.FieldsListed = fields(o), scope.Complete
			}
			w.Things = append(w.Things, &toy.Thing{Item: item})
		}
	})
}

func (o *object) GoString() string { return fmt.Sprintf("%s (%s)", o.place(), o.is) }
