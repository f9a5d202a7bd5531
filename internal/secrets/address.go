package secrets

import "strings"

var (
	// Addresses with no scheme: Oracle's, the Go driver's for MySQL, and a login before a host and port.
	schemeless = lazily(`(?i:oracle):\w+:\w+/([^\s"]*)@` +
		`|\w:([^\s"]*)@(?:tcp|unix)\(` +
		`|(?:^|[\s"'=(])[\w.-]+[:/]([^\s"'/:@][^\s":]*)@(?://)?[\w.-]+:\d{2,5}\b` +
		`|(?:^|[\s"'=(])[\w.-]+:([^\s"'/:@][^\s":]*)@[\w.-]+/`)
	// A login as Oracle's tools take it, where a name stands for the address.
	oracleLogin = lazily(`(?i)\b(?:(?:sqlplus|sqlldr|expdp|impdp|conn|connect)(?: +-\w+)* +|userid=)\w+/([^\s/]+)@\w`)
	// A password with a space or a quote, as people type it.
	unescaped    = lazily(`://[\w.-]*:([^\s\d/@'"][^/@\n,|+]{0,64})@[\w.-]+[:/]`)
	firstSetting = lazily(`[?;][\w. ]+=`)
	plainAddress = lazily(`^(?:(?:\[[^\]]*\]|[^:/]*)(?::\d+)?,?)+(?:/[^:]*)?$`)
	hostAndPort  = lazily(`^(?:[\w.-]+|\[[\w:]+\]):\d{2,5}\b`)
	surelyHost   = lazily(`^(?:localhost|[\w-]+(?:\.[\w-]+){2,})$`)
	revision     = lazily(`^(?:sha\d+:|(?:v?\d+(?:\.\d+){0,2}|latest|main|master)(?:$|[/?#'),]))`)
)

const (
	// openSchemes are those whose addresses take no password.
	openSchemes = " file gs hdfs webhdfs docker oci kafka "
	// webSchemes are those whose addresses take one, and whose paths may hold an @ too.
	webSchemes = " http https ws wss s3 s3a ftp ftps sftp ssh git "
)

// inAddresses finds the passwords that stand before an @.
func inAddresses(text string) (found []span) {
	if !strings.Contains(text, "@") {
		return nil
	}
	if strings.Contains(text, "/") {
		found = captured(oracleLogin(), text)
	}
	if !strings.Contains(text, ":") {
		return found
	}
	found = append(found, captured(unescaped(), text)...)
	for _, s := range captured(schemeless(), text) {
		if !strings.Contains(text[max(s.from-1, 0):s.to], "://") {
			found = append(found, s)
		}
	}
	for at := 0; ; {
		i := strings.Index(text[at:], "://")
		if i < 0 {
			return found
		}
		start := at + i
		for start > at && isWordByte(text[start-1]) {
			start--
		}
		scheme := text[start : at+i]
		at += i + len("://")
		rest := text[at:]
		if next := strings.Index(rest, "://"); next >= 0 && hasNextURL(rest[:next]) {
			rest = rest[:next]
		}
		rest = rest[:skip(rest, 0, func(c byte) bool { return !isSpace(c) && c != '"' })]
		found = append(found, shift(inURL(scheme, rest), at)...)
		at += len(rest)
	}
}

// hasNextURL reports whether what comes before a second :// is an address, and so no part of a password.
func hasNextURL(before string) bool { return strings.ContainsAny(before, "@/,; \n\"") }

// inURL is given what follows the ://.
func inURL(scheme, rest string) []span {
	colon, at := strings.IndexByte(rest, ':'), UserEnd(rest)
	if colon < 0 || at <= colon || strings.ContainsAny(rest[:colon], "/?;[") {
		return nil
	}
	user, password, host := rest[:colon], rest[colon+1:at], rest[at+1:]
	digits := skip(password, 0, isDigit)
	mayBePort := digits >= 2 && digits <= 5 && isOneOf(byteAt(password, digits), "/?;,")
	switch {
	case hostAndPort().MatchString(host):
	case strings.Contains(user, "@") && strings.Contains(password, "/") && !mayBePort: // git@host:path@branch
		return nil
	case mayBePort && isInPath(scheme, user, password, host):
		return nil
	}
	return []span{{colon + 1, at}}
}

// isInPath reports whether the @ of scheme://name:8080/before@after is surely a part of the path. If it is
// not, the name may be a user's, and the digits the start of their password.
func isInPath(scheme, name, before, after string) bool {
	switch {
	case listed(openSchemes, scheme), surelyHost().MatchString(name) && !strings.Contains(after, "/"):
		return true
	case !listed(webSchemes, scheme):
		return false
	}
	isDeep := strings.Contains(name, ".") && strings.Count(before, "/") > 1
	return isDeep || strings.HasSuffix(before, "/") || surelyHost().MatchString(name) || revision().MatchString(after)
}

// UserEnd is given what follows the :// of a URL, and returns the index of the @ that ends its user and
// password, or -1. A password may hold any character, and so may a setting, as in ?user=a@b.
func UserEnd(text string) int {
	last := strings.LastIndex(text, "@")
	if last < 0 {
		return -1
	}
	m := firstSetting().FindStringIndex(text)
	if m == nil || last < m[0] {
		return last
	}
	// What follows a real setting is no address; what follows a password is.
	head := text[:m[0]]
	earlier := strings.LastIndex(head, "@")
	switch {
	case earlier < 0 && plainAddress().MatchString(head) && !hostAndPort().MatchString(text[last+1:]):
		return -1
	case earlier >= 0 && !strings.ContainsAny(text[last:], "/:"):
		return earlier
	}
	return last
}
