package tableau_test

import (
	"io/fs"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/connector/internal/try"
	"github.com/stocktake/stocktake/internal/testkit/tunnel"
)

func TestNothingConnectsAroundDial(t *testing.T) {
	server := start(t, acme())
	way, url := tunnel.To(t, server.URL())
	c := quick
	c.Dial = way.Dial
	try.Whole(t, try.Read(t, c, url))
	assert.Zero(t, server.Sessions(), "it signed out")

	before := way.Asked()
	way.Refuse(before...)
	_, err := try.Capture(t, c, url)
	require.ErrorIs(t, err, fs.ErrPermission)
	assert.Len(t, way.Asked(), len(before)+1, "a refusal is not tried again")
}
