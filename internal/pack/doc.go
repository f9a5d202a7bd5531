// Package pack writes and reads the values that stand both in stored forms and in the digests of snapshots.
// Its bytes are part of the stored format.
package pack
