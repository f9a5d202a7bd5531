// Package stores opens empty SQL stores that are closed when their test ends.
package stores
