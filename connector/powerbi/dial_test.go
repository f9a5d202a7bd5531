package powerbi_test

import (
	"testing"

	"github.com/stocktake/stocktake/connector/internal/try"
	"github.com/stocktake/stocktake/internal/testkit/fake/microsoft"
	"github.com/stocktake/stocktake/internal/testkit/tunnel"
)

func TestNothingConnectsAroundDial(t *testing.T) {
	way, url := tunnel.To(t, start(t, microsoft.Sample()).PowerBIURL(everything))
	c := subject()
	c.Dial = way.Dial
	try.Whole(t, try.Read(t, c, url))
}
