package harvest_test

import (
	"testing"

	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/internal/testkit/pgtest"
	"github.com/stocktake/stocktake/internal/testkit/rig"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func newRig(t rig.T) *rig.Rig { return rig.New(t, nil, harvest.Options{}) }
