// Package testfiles writes the files that a test reads.
package testfiles
