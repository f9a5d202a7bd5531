// Package snowflake is a fake Snowflake account on loopback, built from the vendor's
// documents. It proves that a client keeps to those, not that Snowflake does.
//
// It checks key-pair signatures and tokens, refuses unknown endpoints, parameters and fields,
// answers in gzipped partitions, and runs the SQL that it is sent against tables that have the
// documented columns. A test can make it lag, hide things, throttle, run slowly and fail.
//
// Its methods panic when they are misused, as with a name that does not exist.
package snowflake
