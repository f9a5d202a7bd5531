package process

import (
	"errors"
	"os"
	"runtime"
	"strconv"
	"strings"
	"syscall"
)

// An ID names a process well enough to tell it from a later one with its number.
type ID struct {
	// Host is the machine and, on Linux, its boot and the container: numbers compare
	// only within one.
	Host    string `json:"host"`
	PID     int    `json:"pid"`
	Started string `json:"started,omitempty"`
}

// Self returns the ID of this process.
func Self() ID {
	host, _ := os.Hostname()
	if runtime.GOOS == "linux" {
		boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
		namespace, _ := os.Readlink("/proc/self/ns/pid")
		host += " " + strings.TrimSpace(string(boot)) + " " + namespace
	}
	_, started := status(os.Getpid())
	return ID{Host: host, PID: os.Getpid(), Started: started}
}

// Dead reports whether the process has certainly ended. Of one elsewhere it cannot know.
func (id ID) Dead() bool {
	if id.PID <= 0 || id.Host != Self().Host {
		return false
	}
	if state, started := status(id.PID); started != "" {
		return state == "Z" || started != id.Started
	}
	p, err := os.FindProcess(id.PID)
	if err != nil {
		return !errors.Is(err, os.ErrPermission)
	}
	defer p.Release() //nolint:errcheck // nothing follows from it
	return errors.Is(p.Signal(syscall.Signal(0)), os.ErrProcessDone)
}

// Describe names a process of this machine for a person, and reports whether it is stopped, as by Ctrl-Z.
func Describe(pid int) (name string, paused bool) {
	name = "process " + strconv.Itoa(pid)
	// Not its arguments, which may hold a secret.
	if command, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/comm"); err == nil {
		name += " (" + strings.TrimSpace(string(command)) + ")"
	}
	state, _ := status(pid)
	return name, state == "T"
}

// status returns the state and start time of a process, where Linux gives them.
func status(pid int) (state, started string) {
	stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	// The fields follow the command's name, which may hold anything.
	if fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:])); len(fields) > 19 {
		return fields[0], fields[19]
	}
	return "", ""
}
