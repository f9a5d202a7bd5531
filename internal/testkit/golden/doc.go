// Package golden compares long output with files under testdata. A test run with -update rewrites them.
package golden
