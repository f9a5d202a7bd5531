// Package garbled makes text of the bytes that a database holds in no known encoding, so that
// one such name costs nothing else, and says where it did.
package garbled
