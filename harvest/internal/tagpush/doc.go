// Package tagpush sets tags at a source from what people wrote in the catalogue, and unsets only
// those that it set.
package tagpush
