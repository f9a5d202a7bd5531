// Package fault words what is wrong with the settings of a connector, and says of each fault which
// setting it is about.
package fault
