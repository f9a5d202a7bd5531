package federation_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/harvest/federation"
	"github.com/stocktake/stocktake/harvest/federation/record"
)

// lostKey returns a bank whose adaptors a and b share a record, and the same bank under another key.
func lostKey(t *testing.T) (b, locked *bank, other *harvest.Harvester) {
	b = newBank(t, nil, federation.Options{})
	b.addEvents("a", "b")
	b.allowAll(record.Update)
	b.put("a:1", "name=Ann Lee, number=7, city=Hull")
	b.put("b:1", "name=Ann Lee, number=7, city=Hull")
	b.put("a:1", "name=Ann Lee, number=7, city=York")
	require.Len(t, b.record("a:1").Links, 2)
	require.Equal(t, 1, b.adaptor("b").Waiting)
	other = harvest.New(b.Catalog, harvest.Options{Keyring: harvest.Keys{harvest.NewSecretKey()}})
	return b, &bank{Rig: b.Rig, t: t, ctx: b.ctx, hub: federation.New(other, federation.Options{Drivers: drivers()})}, other
}

func TestAWrongKeyDestroysNothing(t *testing.T) {
	b, locked, other := lostKey(t)
	before := b.record("a:1")
	_, _, err := locked.hub.Locate(b.ctx, "a", "1")
	require.ErrorIs(t, err, harvest.ErrLocked)
	_, err = locked.hub.AddAdaptor(b.ctx, federation.AdaptorSpec{Name: "c", URL: federation.EventsURL, Domain: "customer", Zone: "bank"})
	require.ErrorIs(t, err, harvest.ErrLocked)
	_, err = other.Reseal(b.ctx)
	require.ErrorContains(t, err, "federation/key")
	must(locked.hub.PutDomain(b.ctx, "supplier", customerFields()))
	require.NoError(t, locked.hub.RemoveDomain(b.ctx, "supplier"))
	assert.Len(t, must(locked.hub.Adaptors(b.ctx)), 2)
	assert.True(t, locked.set(federation.AdaptorSpec{Name: "b", Paused: new(true)}).Paused)

	assert.Equal(t, before, b.record("a:1"))
	assert.ErrorIs(t, b.hub.Reset(b.ctx), catalog.ErrConflict)
}

func TestARemovalWithoutTheKeyEndsWhenItIsBack(t *testing.T) {
	b, locked, _ := lostKey(t)
	id := b.record("b:1").ID
	require.NoError(t, locked.hub.RemoveAdaptor(b.ctx, "a"))
	assert.Len(t, must(b.hub.Adaptors(b.ctx)), 1)
	must(b.hub.Assemble(b.ctx, b.record("b:1").ID))

	b.put("b:2", "name=Bob Roe, number=8")
	assert.Equal(t, id, b.record("b:1").ID)
	assert.Len(t, b.record("b:1").Links, 1)
	assert.Zero(t, b.adaptor("b").Waiting)
	assert.NotRegexp(t, `federation/(leavers|links/a|progress/a|outbox)`, b.entries())
}

func TestAllCanBeRemovedWithoutTheKey(t *testing.T) {
	b, locked, other := lostKey(t)
	require.NoError(t, locked.hub.RemoveAdaptor(b.ctx, "a"))
	require.NoError(t, locked.hub.RemoveAdaptor(b.ctx, "b"))
	assert.NotRegexp(t, "federation/(links|key|records|journal|progress|outbox|leavers|redirects|reviews)", b.entries())
	must(other.Reseal(b.ctx))
	assert.Empty(t, locked.records())

	locked.addEvents("a")
	locked.put("a:1", "name=Ann Lee")
	assert.Len(t, locked.records(), 1)
}

func TestResetKeepsTheSetup(t *testing.T) {
	b, locked, other := lostKey(t)
	b.add(federation.AdaptorSpec{Name: "pg", URL: "postgres://u:pw@127.0.0.1:1/d", Table: "t"})
	locked.set(federation.AdaptorSpec{Name: "pg", Secrets: map[string]connector.Secret{"password": "again"}})
	require.NoError(t, locked.hub.Reset(b.ctx))
	assert.Equal(t, 2, must(other.Reseal(b.ctx)))
	assert.NotRegexp(t, "federation/(links|keys|records|journal|outbox)/", b.entries())
	assert.Equal(t, record.Discovery, locked.adaptor("a").Mode)

	locked.put("a:1", "name=Ann Lee, number=7")
	locked.put("b:1", "name=Ann Lee, number=7")
	assert.Len(t, locked.record("a:1").Links, 2)
	_, _, err := b.hub.Locate(b.ctx, "a", "1")
	assert.ErrorIs(t, err, harvest.ErrLocked, "a process that had the old key does not go on with it")
}
