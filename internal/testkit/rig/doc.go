// Package rig is what the engine's tests share: a catalogue with a harvester, a clock that
// can be moved, and short ways to act on them and look at the result.
package rig
