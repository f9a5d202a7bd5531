// Package access keeps the users, roles and tokens of a catalogue.
//
// Give a catalogue an [Authorizer], and every call whose context names an actor is checked,
// whether it comes from the command line, the API or your own code. A call that names none
// is the program's own, and may do anything. Until the first user is added, an actor is only
// a name for the history.
//
// A [Role] is a set of permissions. A [User] holds roles everywhere, or over a branch of the
// catalogue, which they keep through renames. A [Token] signs a user in; only its hash is stored.
//
// Where people sign in somewhere else, [Control.Admit] turns their [Identity] into a user, with the
// roles that it gives.
package access
