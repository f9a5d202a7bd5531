// Package sets treats sorted lists of strings as sets.
package sets
