// Package filter tests assets against conditions, and finds in the index the records worth testing.
package filter
