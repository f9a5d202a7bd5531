// Package riverqueue spreads runs over any number of processes that share a PostgreSQL store,
// using River.
//
// What must happen is kept in the catalogue, not in the jobs: a due schedule becomes a run in one
// transaction, and a run is taken by one process in another. River decides which process has room
// for it. So a job that is lost or delivered twice does no harm, each due run happens once, and the
// run of a process that died is carried on by another as soon as it counts as stalled.
//
// [New] serves one catalogue. A service with many makes one [Client], and runs [Client.For] each.
package riverqueue
