//go:build !unix

package pgtest

import (
	"os"
	"os/exec"

	"github.com/stocktake/stocktake/internal/testkit/testserver"
)

// shutDown ends the server's own children, which killing it would leave.
func (s *Server) shutDown() error {
	if _, err := os.Stat(s.dir); err != nil {
		return nil // it has been stopped before
	}
	return testserver.Run(exec.Command(s.program("pg_ctl"), "stop", "-D", s.dataDir(), "-m", "immediate"))
}

func dropPrivileges(*exec.Cmd, ...string) error { return nil }
