// Package chromium gives a test a tab of the installed Chromium, which can reach no host but 127.0.0.1.
package chromium
