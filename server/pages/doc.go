// Package pages is the web interface of a catalogue: HTML from embedded templates, with its own style
// sheet and scripts, and nothing from elsewhere. Package server mounts it by default.
//
// # Mounting
//
// Every address in a page is relative, so the handler works under any prefix, behind
// [net/http.StripPrefix] or a proxy, without being told which. Mount it at a path that ends in a slash.
//
// # Who may do what
//
// People sign in with a token of package access, or however [Options.Authenticate] says. The pages
// hold no rules: each request calls the library as its actor, and controls that the actor could
// not use are left out or greyed.
//
// # Forms
//
// A form needs method="post" and a button named "do", and its action returns the library's error.
// The rest is shared, with the script (static/forms.js) and without it (refused.go):
//
//   - A refused form keeps all that was typed, ticked and chosen. The script sends it and leaves it
//     in place; without the script the server fills it in again. A secret (a password box, a field
//     named "url", or one marked data-secret) is never written into a page or the browser's storage:
//     where it cannot be kept, the field is made required and asks for it again.
//   - The cause stands beside the field whose text it repeats, or that a [catalog.FieldError] or
//     beside("field", err) names, and otherwise at the end of the form. It is scrolled to and
//     focused. Errors that are joined each go to their own place.
//   - What a form was opened at goes in a hidden field: "version", which visit.read gives to the
//     library, or "was:NAME" for the text of one field, which visit.edited checks. On a
//     [catalog.StaleError] the form is compared with itself as it would be opened now, and both
//     texts are shown whole. Saving again is refused again; only "Replace theirs with mine" saves.
//   - What is typed and not saved is kept for the tab, with its version, through Back, a reload,
//     signing in again and the saving of another form. A form is known by its id, or else by its
//     actions and its other hidden fields.
//   - Every form has a one-time id. The same form sent twice is done once, and gets the first
//     answer again, even one that is shown only once.
//   - An action that sets visit.Result is answered in place, and the element with the id "result"
//     is scrolled to. Its form starts afresh, unless the button is marked data-keep; a result that
//     is marked data-of-typed goes when the form changes. The script then sends the event "answered".
//     A button whose action ends in "download" is left to the browser.
//
// # Safety
//
// The content security policy allows no inline script or style and no other origin. Only a POST
// changes the catalogue, and one from another origin is refused. A session ends with its token.
package pages
