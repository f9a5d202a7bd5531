package snowflake_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/connector/internal/try"
	fake "github.com/stocktake/stocktake/internal/testkit/fake/snowflake"
	"github.com/stocktake/stocktake/internal/testkit/tunnel"
)

func TestNothingConnectsAroundDial(t *testing.T) {
	s := shop(t)
	client := "&client_id=" + fake.ClientID + "&client_secret=" + fake.ClientSecret + "&token_url=" + s.Endpoint() + "/oauth/token"
	way, url := tunnel.To(t, signedOut(s, "acme-x1")+client+"&"+everything)
	c := quick()
	c.Dial = way.Dial
	try.Whole(t, try.Read(t, c, url))

	s.SetQuirks(fake.Quirks{Polls: 1 << 30})
	s.TakeLog()
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		for calls := 0; calls < 4 && ctx.Err() == nil; time.Sleep(time.Millisecond) {
			calls += s.TakeLog().Calls
		}
		cancel()
	}()
	_, err := connector.Open(ctx, c, try.Parse(t, c, url))
	require.ErrorIs(t, err, context.Canceled)
	assert.Equal(t, 1, s.TakeLog().Cancelled)
}
