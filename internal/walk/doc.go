// Package walk follows stored links up or down from an asset, a query for each level, and works out
// what a change to an asset does to others.
package walk
