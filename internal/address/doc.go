// Package address reads connection strings, and tells which catalogued system one addresses.
package address
