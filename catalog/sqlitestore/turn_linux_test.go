package sqlitestore_test

import (
	"bufio"
	"context"
	"fmt"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/store"
)

func TestTurnNamesTheProcessAndSeesItPause(t *testing.T) {
	path := tempPath(t)
	s, elsewhere := open(t, path), open(t, tempPath(t))
	turnOf := func(s store.TurnReporter) store.Turn {
		turn, err := s.Turn(t.Context())
		assert.NoError(t, err)
		return turn
	}
	cmd := child(t, path, "key")
	input, err := cmd.StdinPipe()
	require.NoError(t, err)
	out, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	require.True(t, bufio.NewScanner(out).Scan())

	assert.Contains(t, turnOf(s).Holder, fmt.Sprintf("process %d (sqlitestore", cmd.Process.Pid))
	assert.False(t, turnOf(s).Paused)
	require.NoError(t, cmd.Process.Signal(syscall.SIGSTOP))
	assert.Eventually(t, func() bool { return turnOf(s).Paused }, time.Minute, time.Millisecond)
	assert.Zero(t, turnOf(elsewhere))

	require.NoError(t, cmd.Process.Signal(syscall.SIGCONT))
	require.NoError(t, input.Close())
	require.NoError(t, cmd.Wait())
	assert.Zero(t, turnOf(s))
}

func TestWriterGetsInAmongAnotherThatNeverRests(t *testing.T) {
	path := tempPath(t)
	restless, other := open(t, path), open(t, path)
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	var busy sync.WaitGroup
	turns := make(chan struct{}, 1)
	for range 3 {
		busy.Go(func() {
			for ctx.Err() == nil {
				_ = restless.Update(ctx, func(catalog.Writer) error { // it fails once it is stopped
					select {
					case turns <- struct{}{}:
					default:
					}
					time.Sleep(50 * time.Millisecond)
					return nil
				})
			}
		})
	}
	for range 5 {
		<-turns
		require.NoError(t, set(ctx, other, "key", 1))
	}
	stop()
	busy.Wait()
}
