// Package secrets is the one place that recognises passwords and tokens in text.
//
// [Hide], [HideSQL] and [HideJSON] find secrets by their form: in URLs, connection strings and
// settings, also where those are escaped or built from several strings. [Mask] takes secrets whose
// values are known out of a message. [Suspect] says whether text is safe to repeat at all.
//
// Text with none of the words that go with a secret costs one pass and no allocation.
package secrets
