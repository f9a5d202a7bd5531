package configfile

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/stocktake/stocktake/catalog/snapshot"
	"github.com/stocktake/stocktake/harvest"
)

const (
	// nodeCost is what a node counts for besides its text, so that aliases of empty things are not free.
	nodeCost      = 32
	maxMergeDepth = 20
)

// A reader walks the nodes itself, since the library's own decoding quotes values in its errors.
// It keeps its first error, and does no work after it.
type reader struct {
	options Options
	config  harvest.Config
	// allowance is how many more bytes may be visited.
	allowance int
	err       error
}

// A value is a node, with the key under which it stands.
type value struct {
	*yaml.Node
	name string
}

func (r *reader) fail(at *yaml.Node, format string, args ...any) {
	if r.err == nil {
		r.err = &snapshot.LineError{Line: at.Line, Err: fmt.Errorf(format, args...)}
	}
}

func isNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.Tag == "!!null" }

// visit follows an alias, and charges the allowance.
func (r *reader) visit(n *yaml.Node) *yaml.Node {
	at := n
	if n.Kind == yaml.AliasNode {
		n = n.Alias
	}
	r.allowance -= nodeCost + len(n.Value)
	if r.allowance < 0 {
		r.fail(at, "aliases expand the file past the limit of %d MB: use fewer", 4*MaxBytes>>20)
	}
	if n.Style&yaml.TaggedStyle != 0 && n.Tag != "!!str" {
		r.fail(at, "a value that starts with ! is a YAML tag: put it in quotes")
	}
	return n
}

// entries calls fn with the pairs of a mapping, those merged in with << included.
func (r *reader) entries(v value, fn func(key *yaml.Node, v value)) {
	if !isNull(v.Node) {
		r.merge(v, map[string]bool{}, 0, fn)
	}
}

func (r *reader) merge(v value, taken map[string]bool, depth int, fn func(*yaml.Node, value)) {
	if v.Kind != yaml.MappingNode {
		r.fail(v.Node, "%s must be written as lines of 'name: value'", v.name)
	} else if depth > maxMergeDepth {
		r.fail(v.Node, "<< is nested more than %d deep, or merges itself", maxMergeDepth)
	}
	var merged []*yaml.Node
	own := map[string]int{}
	for i := 0; i+1 < len(v.Content) && r.err == nil; i += 2 {
		key, content := r.visit(v.Content[i]), r.visit(v.Content[i+1])
		switch first, twice := own[key.Value]; {
		case twice:
			r.fail(key, "%s is given twice, first on line %d: keep one", nameOf(key), first)
		case key.Tag == "!!merge" && content.Kind == yaml.SequenceNode:
			merged = content.Content
		case key.Tag == "!!merge":
			merged = []*yaml.Node{content}
		case !taken[key.Value]:
			taken[key.Value] = true
			fn(key, value{content, nameOf(key)})
		}
		own[key.Value] = key.Line
	}
	for i := 0; i < len(merged) && r.err == nil; i++ {
		r.merge(value{r.visit(merged[i]), "what << merges"}, taken, depth+1, fn)
	}
}

// nameOf repeats a key only if it is a plain word: a misplaced URL makes a key too.
func nameOf(key *yaml.Node) string {
	const plain = "abcdefghijklmnopqrstuvwxyz0123456789_- "
	if text := key.Value; text == "" || len(text) > 40 || strings.Trim(strings.ToLower(text), plain) != "" {
		return "this key"
	}
	return key.Value
}

// fields says what to do with the value of each key of a mapping.
type fields map[string]func(value)

// object reads a mapping that has only the given keys, and all of the required ones. Keys that
// start with x- are passed over, as a place for anchors.
func (r *reader) object(v value, known fields, required ...string) {
	r.entries(v, func(key *yaml.Node, field value) {
		required = slices.DeleteFunc(required, func(name string) bool { return name == key.Value })
		if read := known[key.Value]; read != nil {
			read(field)
		} else if !strings.HasPrefix(key.Value, "x-") {
			r.fail(key, "%s is unknown in %s: %s", field.name, v.name, advice(key.Value, slices.Sorted(maps.Keys(known))))
		}
	})
	if len(required) > 0 {
		r.fail(v.Node, "%s needs its %s", v.name, required[0])
	}
}

// items returns a reader of a list, which calls fn with each item under the given name.
func (r *reader) items(name string, fn func(value)) func(value) {
	return func(v value) {
		if v.Kind != yaml.SequenceNode && !isNull(v.Node) {
			r.fail(v.Node, "%s must be a list: start each item with '- '", v.name)
		}
		for i := 0; i < len(v.Content) && r.err == nil; i++ {
			fn(value{r.visit(v.Content[i]), name})
		}
	}
}

// text returns a scalar as it was written, so 007 and 1.10 keep their digits.
func (r *reader) text(v value) string {
	if isNull(v.Node) {
		r.fail(v.Node, "%s has no value: give one, in quotes if it starts with # or &, or leave it out", v.name)
	} else if v.Kind != yaml.ScalarNode {
		r.fail(v.Node, "%s must be one value: put it in quotes if it holds ': ' or starts with a bracket", v.name)
	}
	return v.Value
}

// word returns a reader of a text that may not be empty.
func word[S ~string](r *reader, into *S) func(value) {
	return func(v value) {
		*into = S(r.text(v))
		if *into == "" {
			r.fail(v.Node, "%s is empty: give it a value, or leave it out", v.name)
		}
	}
}

// list returns a reader of a list of words, which is never nil, or of one word alone.
func (r *reader) list(into *[]string) func(value) {
	return func(v value) {
		*into = []string{}
		add := func(item value) {
			var text string
			word(r, &text)(item)
			*into = append(*into, text)
		}
		switch {
		case isNull(v.Node):
			r.fail(v.Node, "%s has no value: write [] to clear it, or leave it out to keep it", v.name)
		case v.Kind == yaml.ScalarNode && strings.Contains(v.Value, ","):
			r.fail(v.Node, "%s is a list: put it in brackets, as in [a, b]", v.name)
		case v.Kind == yaml.ScalarNode:
			add(v)
		default:
			r.items("an item of "+v.name, add)(v)
		}
	}
}

func (r *reader) boolean(v value) bool {
	switch strings.ToLower(r.text(v)) {
	case "true", "yes", "on":
		return true
	case "false", "no", "off":
	default:
		r.fail(v.Node, "%s must be true or false", v.name)
	}
	return false
}

func (r *reader) days(v value) int {
	n, err := strconv.Atoi(r.text(v))
	if err != nil || n < 0 {
		r.fail(v.Node, "%s must be a whole number of days, 0 or more", v.name)
	}
	return n
}
