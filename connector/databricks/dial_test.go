package databricks_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/connector/internal/try"
	fake "github.com/stocktake/stocktake/internal/testkit/fake/databricks"
	"github.com/stocktake/stocktake/internal/testkit/tunnel"
	"github.com/stocktake/stocktake/scope"
)

func TestNothingConnectsAroundDial(t *testing.T) {
	s := shop(t)
	s.SetQuirks(fake.Quirks{InlineRows: 1, ChunkRows: 2})
	way, url := tunnel.To(t, signedOut(s)+asClient+"&warehouse="+fake.Warehouse+"&tenant="+fake.Tenant+"&authority="+s.Endpoint()+"&"+everything)
	c := quick()
	c.Dial = way.Dial
	try.Whole(t, try.Read(t, c, url))

	workspace := way.Asked()[0]
	storage := slices.DeleteFunc(way.Asked(), func(address string) bool { return address == workspace })
	require.NotEmpty(t, storage, "large results are downloaded from elsewhere")
	way.Refuse(storage...)
	refused := try.Read(t, c, url)
	assert.Contains(t, fmt.Sprint(refused.Warnings(), refused.Coverage().Gaps()), "permission denied")

	ctx, cancel := context.WithCancel(t.Context())
	s.SetQuirks(fake.Quirks{Polls: 1 << 30, OnCall: func(path string) {
		if strings.Contains(path, "/statements/") {
			cancel()
		}
	}})
	s.TakeLog()
	_, err := connector.Capture(ctx, c, try.Parse(t, c, url), scope.Filter{})
	require.ErrorIs(t, err, context.Canceled)
	assert.NotZero(t, s.TakeLog().Cancelled)
}
