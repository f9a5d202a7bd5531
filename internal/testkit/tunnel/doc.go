// Package tunnel shows that code connects only through the dial function that it was given.
package tunnel
