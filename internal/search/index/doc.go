// Package index says under which terms a record is found: the words that people search by, and the labels
// that the engine does. A change to either needs a new store.IndexVersion.
package index
