// Package walk follows stored links up or down from an asset, a query for each level.
package walk
