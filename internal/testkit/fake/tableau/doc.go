// Package tableau is a Tableau site on loopback, written from the vendor's descriptions of
// the REST and Metadata APIs, for tests.
//
// It is strict where the service is. It verifies secrets, signatures, scopes and tokens; ends
// a token's session when the token signs in again; executes the GraphQL that it is sent
// against a schema, and rejects unknown endpoints, parameters and fields. A [Site] has a
// switch for each of the service's traps.
package tableau
