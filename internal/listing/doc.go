// Package listing walks the assets under a key in order, and reads only the records that a filter may keep.
package listing
