// Package keys words the primary and unique keys of a table as attribute values, so
// that they read the same whichever database they came from.
package keys
