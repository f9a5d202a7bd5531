//go:build unix

package pgtest

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"strconv"
	"syscall"
)

// shutDown has nothing to do, since the signal that stops the server ends its children.
func (*Server) shutDown() error { return nil }

// dropPrivileges has cmd run as an ordinary user, who is given the paths, because
// PostgreSQL refuses to run as root.
func dropPrivileges(cmd *exec.Cmd, paths ...string) error {
	cmd.SysProcAttr = new(syscall.SysProcAttr)
	if os.Geteuid() != 0 {
		return nil
	}
	account, err := user.Lookup("postgres")
	if err != nil {
		if account, err = user.Lookup("nobody"); err != nil {
			return fmt.Errorf("PostgreSQL will not run as root: %w", err)
		}
	}
	uid, uidErr := strconv.Atoi(account.Uid)
	gid, gidErr := strconv.Atoi(account.Gid)
	err = errors.Join(uidErr, gidErr)
	for _, path := range paths {
		err = errors.Join(err, os.Chown(path, uid, gid))
	}
	cmd.SysProcAttr.Credential = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
	return err
}
