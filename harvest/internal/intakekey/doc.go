// Package intakekey keeps the keys with which producers send events to OpenLineage sources.
package intakekey
