//go:build unix

package testserver

import (
	"errors"
	"io"
	"os/exec"
	"syscall"
)

// watchdog runs the server until its standard input closes. A line first means an
// orderly stop; without one the parent has died, and nobody else will tidy up.
const watchdog = `dir=$1; signal=$2; shift 2
"$@" & server=$!
read -r line; orderly=$?
kill -$signal $server; wait $server
[ $orderly = 0 ] || rm -rf "$dir"`

// Command returns a command that runs program, and ends it with a signal such as "QUIT".
// If this process dies first, dir is removed too.
func Command(dir, signal, program string, args ...string) *exec.Cmd {
	return exec.Command("/bin/sh", append([]string{"-c", watchdog, "sh", dir, signal, program}, args...)...)
}

func start(cmd *exec.Cmd) (stop func() error, err error) {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = new(syscall.SysProcAttr)
	}
	cmd.SysProcAttr.Setpgid = true // Ctrl-C must not reach the watchdog
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return func() error {
		_, err := io.WriteString(stdin, "stop\n")
		return errors.Join(err, cmd.Wait())
	}, nil
}
