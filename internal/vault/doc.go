// Package vault encrypts the secrets in a store with keys that are kept outside it, and encrypts
// them again when the key changes.
package vault
