// Package process tells whether the process that holds a lease is known to be dead, and which build is running.
package process
