// Package markup keeps users' text as text in the languages that drawings are written in.
package markup
