package federation_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/harvest/federation"
)

func TestAScoredLinkNamesTheRowThatItResembles(t *testing.T) {
	// Which of the two sorts first must not matter.
	for _, names := range [][2]string{{"a", "b"}, {"b", "a"}} {
		like, unlike := names[0]+":1", names[1]+":1"
		b := newBank(t, nil, federation.Options{})
		b.addEvents("a", "b", "c")
		b.put(like, "name=Robin Ashgrove, email=robin.ashgrove@example.org, phone=07700 900123, number=C1")
		b.put(unlike, "number=C1")
		b.put("c:1", "name=Robin Ashgrowe, email=robin.ashgrowe@example.org, phone=07700 900132")
		link, r := b.locate("c:1")
		require.Len(t, r.Links, 3)
		assert.Equal(t, b.link(like), link.Why.With)
		assert.Equal(t, "similar name, email and phone", link.Why.Text)
	}
}

func TestAReasonSpeaksOnlyOfTheRowThatItNames(t *testing.T) {
	b := newBank(t, nil, federation.Options{})
	b.addEvents("a", "b", "c")
	b.put("a:1", "name=Robin Ashgrove, email=robin@example.org, number=C1")
	b.put("b:1", "phone=07700 900123, number=C1")
	b.put("c:1", "name=Robin Ashgrove, email=robin@example.org, phone=07700 900123")
	link, _ := b.locate("c:1")
	assert.Equal(t, b.link("a:1"), link.Why.With)
	assert.Equal(t, "same name and email", link.Why.Text)
	assert.Contains(t, link.Why.Weights, "phone exact")
}

func TestARefusedMergeNamesAdaptorsAndNoKeys(t *testing.T) {
	b := newBank(t, nil, federation.Options{})
	fields := customerFields()
	fields[3].Unique = true
	must(b.hub.PutDomain(b.ctx, "customer", fields))
	b.addEvents("a", "b")
	b.put("a:1", "number=C1")
	b.put("b:1", "number=K92837")
	_, err := b.hub.Merge(b.ctx, b.link("a:1"), b.link("b:1"))
	require.ErrorIs(t, err, catalog.ErrConflict)
	assert.ErrorContains(t, err, "a row of a and a row of b cannot be the same, as they have different values")
}
