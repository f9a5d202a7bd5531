// Package testkit holds no code. Beneath it is all that only tests and benchmarks use: fakes of cloud
// services, throwaway database servers, a source that lives in memory, and the rig that ties them together.
package testkit
