package wire_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/stocktake/stocktake/internal/wire"
)

func TestBitsComeBackAndTakeNoRoomUnlessSet(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		list := rapid.SliceOfN(rapid.Bool(), 0, 70).Draw(t, "list")
		packed := wire.Pack(func(w *wire.Writer) {
			wire.WriteExtraBits(w, 1, list, func(b *bool) bool { return *b })
			w.EndExtras("")
		})
		require.Equal(t, slices.Contains(list, true), len(packed) > 0)
		require.NoError(t, wire.Unpack(packed, func(r *wire.Reader) {
			bits := r.ExtraBits(1)
			for _, want := range list {
				require.Equal(t, want, bits.Next())
			}
			require.False(t, bits.Next())
		}))
	})
}
