// Package tally reads sets of records from the index, so that searches and filters read few of the records themselves.
package tally
