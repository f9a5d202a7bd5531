// Package markdown reads descriptions, for the web pages and for a published dictionary alike. HTML in
// one stays text, a link leads only to the web or to mail, and an image is a link, so nothing is fetched.
package markdown
