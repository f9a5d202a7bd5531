// Package near finds the name that a mistyped one was probably meant to be.
package near
