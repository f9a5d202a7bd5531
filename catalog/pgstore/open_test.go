package pgstore

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/internal/testkit/pgtest"
	"github.com/stocktake/stocktake/internal/testkit/tunnel"
)

func TestAPublicAddressTakesTLSByDefault(t *testing.T) {
	plain := pgtest.Shared(t).NewDatabase(t).URL()
	url := strings.TrimSuffix(plain, "?sslmode=disable")
	_, err := open(t.Context(), url, Options{}, tunnel.SeemingPublic)
	require.ErrorContains(t, err, "set sslmode=disable")

	chosen, err := open(t.Context(), plain, Options{}, tunnel.SeemingPublic)
	require.NoError(t, err)
	require.NoError(t, chosen.Close())
	local, err := Open(t.Context(), url, Options{})
	require.NoError(t, err)
	require.NoError(t, local.Close())
}
