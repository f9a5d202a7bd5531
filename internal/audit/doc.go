// Package audit measures how much of a catalogue is described and owned, and finds what nothing reads.
package audit
