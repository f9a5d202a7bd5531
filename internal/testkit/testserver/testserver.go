// Package testserver runs the database server of a test, on a free port of loopback, so that on
// Unix it cannot outlive the test's process, however that ends.
package testserver

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Host is where servers listen.
const Host = "127.0.0.1"

// ErrNotInstalled is returned where a server's programs cannot be found.
var ErrNotInstalled = errors.New("not installed")

// Launch runs a [Command] for a free port, with its log in dir, and waits until the log says
// ready or failed. It reads the log rather than trying the port, which may be another's.
func Launch(dir, ready, failed string, command func(port int) (*exec.Cmd, error)) (stop func() error, err error) {
	// Another process may take the free port before the server does.
	for range 3 {
		if stop, err = launch(filepath.Join(dir, "log"), ready, failed, command); err == nil {
			break
		}
	}
	return stop, err
}

func launch(logPath, ready, failed string, command func(port int) (*exec.Cmd, error)) (func() error, error) {
	listener, err := net.Listen("tcp", net.JoinHostPort(Host, "0"))
	if err != nil {
		return nil, err
	}
	listener.Close()
	cmd, err := command(listener.Addr().(*net.TCPAddr).Port)
	if err != nil {
		return nil, err
	}
	log, err := os.Create(logPath)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	stop, err := start(cmd)
	if err != nil {
		return nil, err
	}
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		written, err := os.ReadFile(logPath)
		switch text := string(written); {
		case strings.Contains(text, ready):
			return sync.OnceValue(stop), nil
		case err != nil || strings.Contains(text, failed) || time.Now().After(deadline):
			return nil, errors.Join(fmt.Errorf("the server did not start:\n%s", text), err, stop())
		}
	}
}

// Run runs a program to its end, and puts its output in any error.
func Run(cmd *exec.Cmd) error {
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w: %s", filepath.Base(cmd.Path), err, out)
	}
	return nil
}

// A Server can be stopped.
type Server interface{ Stop() error }

// Shared is the one server of a test binary, which lives longer than any one test.
type Shared[S Server] struct {
	once    sync.Once
	server  S
	err     error
	running bool
}

// Get returns the server, and starts it on first use.
func (s *Shared[S]) Get(t testing.TB, start func() (S, error)) S {
	t.Helper()
	s.once.Do(func() {
		s.server, s.err = start()
		s.running = s.err == nil
	})
	requireStarted(t, s.err)
	return s.server
}

// Main runs the tests, stops the server if it was started, and exits.
func (s *Shared[S]) Main(m interface{ Run() int }) {
	status := m.Run()
	if s.running {
		if err := s.server.Stop(); err != nil {
			fmt.Fprintln(os.Stderr, "stopping the shared server:", err)
			status = 1
		}
	}
	os.Exit(status)
}

// Fresh starts a server that is stopped when the test ends.
func Fresh[S Server](t testing.TB, start func() (S, error)) S {
	t.Helper()
	server, err := start()
	requireStarted(t, err)
	t.Cleanup(func() { require.NoError(t, server.Stop()) })
	return server
}

func requireStarted(t testing.TB, err error) {
	t.Helper()
	if errors.Is(err, ErrNotInstalled) && os.Getenv("CI") == "" {
		t.Skip(err)
	}
	require.NoError(t, err)
}
