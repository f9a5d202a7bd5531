// Package parallel spreads work that needs only a processor over all of them.
package parallel
