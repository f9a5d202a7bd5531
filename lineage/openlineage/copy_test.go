package openlineage_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

// feeding returns an input field of the dataset a, with transformations given as types and subtypes.
func feeding(column string, transformations ...string) object {
	all := []object{}
	for ; len(transformations) > 0; transformations = transformations[2:] {
		all = append(all, object{"type": transformations[0], "subtype": transformations[1]})
	}
	return object{"namespace": "wh", "name": "a", "field": column, "transformations": all}
}

func inputs(fields ...object) object { return object{"inputFields": fields} }

func filling(fields object) func(object) {
	return out(named("b", "columnLineage", object{"fields": fields}))
}

func TestOnlyAnIdentityIsACopy(t *testing.T) {
	same := feeding("x", "DIRECT", "IDENTITY")
	masked, odd := feeding("x", "DIRECT", "IDENTITY"), feeding("x", "DIRECT", "")
	masked["transformations"].([]object)[0]["masking"] = true
	odd["transformations"].([]object)[0]["subtype"] = 7
	fields := object{
		"same":     inputs(same),
		"filtered": inputs(same, feeding("k", "INDIRECT", "FILTER")),
		"earlier":  object{"inputFields": []object{feeding("x")}, "transformationType": "IDENTITY"},
		"unsaid":   inputs(feeding("x")),
		"summed":   inputs(feeding("x", "DIRECT", "AGGREGATION")),
		"both":     inputs(feeding("x", "DIRECT", "IDENTITY", "DIRECT", "TRANSFORMATION")),
		"either":   inputs(same, feeding("k", "DIRECT", "IDENTITY")),
		"chosen":   inputs(same, feeding("k", "INDIRECT", "CONDITIONAL")),
		"masked":   inputs(masked),
		"odd":      inputs(odd),
	}
	events := []object{event("START", "j", "r", 1, filling(fields)), event("COMPLETE", "j", "r", 2)}
	inEveryOrder(t, events, func(e estate) {
		assert.Equal(t, []string{"wh.a.x > wh.b.earlier", "wh.a.x > wh.b.filtered", "wh.a.x > wh.b.same"}, e.Copies())
		assert.Contains(t, e.edges(), "wh.a.x > wh.b.odd")
	})
}

func TestCopiesInTheSQLOfAJob(t *testing.T) {
	e := newEstate(t, nil)
	query := sql("insert into b (y, z) select x, -x from a")
	e.send(event("COMPLETE", "j", "r", 1, in(named("a")), out(named("b")), query))
	assert.Equal(t, []string{"wh.a.x > wh.b.y"}, e.Copies())
}

func TestTheNextRunSaysThatALinkIsACopyWithNoLine(t *testing.T) {
	e := newEstate(t, nil)
	e.send(event("COMPLETE", "j", "r1", 1, filling(object{"y": inputs(feeding("x"))})))
	changes := len(e.Feed())
	e.send(event("COMPLETE", "j", "r2", 2, filling(object{"y": inputs(feeding("x", "DIRECT", "IDENTITY"))})))
	assert.Equal(t, []string{"wh.a.x > wh.b.y"}, e.Copies())
	assert.Len(t, e.Feed(), changes)

	e.send(event("FAIL", "j", "r3", 3, filling(object{"y": inputs(feeding("k", "DIRECT", "IDENTITY"))})))
	assert.Empty(t, e.Copies(), "the column now has two sources")
}
