// Package crosssystem holds only tests. Each puts several real connectors on one catalogue, and
// checks that their lineage joins up whichever is synced first.
//
// PostgreSQL is real. Snowflake, Power BI and Tableau are the fakes of internal/testkit/fake, which check
// the signatures and tokens that they are sent.
package crosssystem
