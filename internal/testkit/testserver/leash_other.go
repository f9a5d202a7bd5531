//go:build !unix

package testserver

import "os/exec"

// Command returns a command that runs program. Only on Unix does it end with this process.
func Command(_, _, program string, args ...string) *exec.Cmd { return exec.Command(program, args...) }

func start(cmd *exec.Cmd) (stop func() error, err error) {
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return func() error {
		_ = cmd.Process.Kill() // it may have ended by itself
		_ = cmd.Wait()         // it reports the kill
		return nil
	}, nil
}
