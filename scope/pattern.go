package scope

import (
	"errors"
	"fmt"
	"math/bits"
	"regexp"
	"strings"
	"unicode/utf8"
)

// maxSteps lets the states of a match fit in one machine word.
const maxSteps = 63

// A PatternError reports a pattern that cannot be read.
type PatternError struct {
	Pattern string
	Err     error
}

func (e *PatternError) Error() string { return fmt.Sprintf("bad pattern '%s': %v", e.Pattern, e.Err) }

// Unwrap returns the cause.
func (e *PatternError) Unwrap() error { return e.Err }

// A step is what a pattern asks of one name.
type step struct {
	text         string // as it was written
	anyDepth     bool
	literal      string
	glob, folded *regexp.Regexp // nil for a literal
}

func (s step) matches(name string, ignoreCase bool) bool {
	switch {
	case s.glob == nil:
		return s.literal == name || ignoreCase && strings.EqualFold(s.literal, name)
	case s.text == "*": // which starts most patterns, and so is asked about every place
		return true
	case ignoreCase:
		return s.folded.MatchString(name)
	default:
		return s.glob.MatchString(name)
	}
}

type pattern []step

func parsePatterns(texts []string) ([]pattern, error) {
	patterns := make([]pattern, len(texts))
	for i, text := range texts {
		for rest, more := text, true; more; rest, more = strings.CutPrefix(rest, ".") {
			next, after, err := parseStep(rest)
			if err == nil && len(patterns[i]) == maxSteps {
				err = fmt.Errorf("it has more than %d names", maxSteps)
			}
			if err != nil {
				return nil, &PatternError{Pattern: text, Err: err}
			}
			next.text = rest[:len(rest)-len(after)]
			patterns[i] = append(patterns[i], next)
			rest = after
		}
	}
	return patterns, nil
}

// parseStep reads up to the next dot outside quotes.
func parseStep(text string) (s step, rest string, err error) {
	if text == "" || text[0] == '.' {
		return s, "", errEmptyName
	}
	if text == "**" || strings.HasPrefix(text, "**.") {
		return step{anyDepth: true}, text[2:], nil
	}
	var expr strings.Builder
	wild := false
	for rest = text; rest != "" && rest[0] != '.'; {
		r, size := utf8.DecodeRuneInString(rest)
		literal, wildcard, after := "", "", rest[size:]
		switch {
		case r == '"':
			literal, after, err = cutQuoted(rest)
		case strings.HasPrefix(rest, "**"):
			err = errors.New("** stands alone between dots; use * inside a name")
		case r == '*':
			wildcard = ".*"
		case r == '?':
			wildcard = "."
		case r == '[':
			wildcard, after, err = cutClass(after)
		case needsQuotes(r):
			err = fmt.Errorf("%q is not a wildcard (those are *, ? and [a-z]); put a name that holds it in double quotes", r)
		default:
			literal = rest[:size]
		}
		if err != nil {
			return s, "", err
		}
		s.literal += literal
		expr.WriteString(regexp.QuoteMeta(literal) + wildcard)
		wild = wild || wildcard != ""
		rest = after
	}
	if !wild {
		return s, rest, nil
	}
	if s.glob, err = regexp.Compile("(?s)^" + expr.String() + "$"); err != nil {
		return s, "", errors.New("a [...] class is not valid: write it like [a-z0-9] or [!x]")
	}
	s.folded, err = regexp.Compile("(?i)" + s.glob.String())
	return s, rest, err
}

// cutClass turns the text after a [ into a regular expression class.
func cutClass(text string) (class, rest string, err error) {
	members, rest, closed := strings.Cut(text, "]")
	open := "["
	if strings.HasPrefix(members, "!") || strings.HasPrefix(members, "^") {
		open, members = "[^", members[1:]
	}
	if !closed || members == "" {
		return "", "", errors.New("a [ needs some characters and a closing ]")
	}
	return open + regexp.QuoteMeta(members) + "]", rest, nil
}

// advance returns the set of steps that could come next after place; bit
// len(p) says that the pattern matched place or something above it.
func (p pattern) advance(place Place, ignoreCase bool) uint64 {
	states := p.enter(0)
	for _, name := range place {
		if states == 0 || p.done(states) {
			break
		}
		var next uint64
		for rest := states; rest != 0; rest &= rest - 1 {
			switch i := bits.TrailingZeros64(rest); {
			case p[i].anyDepth:
				next |= p.enter(i)
			case p[i].matches(name, ignoreCase):
				next |= p.enter(i + 1)
			}
		}
		states = next
	}
	return states
}

// enter returns state i and those that ** reaches from it without a name.
func (p pattern) enter(i int) uint64 {
	if i < len(p) && p[i].anyDepth {
		return 1<<i | p.enter(i+1)
	}
	return 1 << i
}

func (p pattern) done(states uint64) bool { return states>>len(p) != 0 }
