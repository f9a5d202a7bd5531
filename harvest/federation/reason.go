package federation

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/stocktake/stocktake/harvest/federation/record"
	"github.com/stocktake/stocktake/reconcile/match"
)

// obstacleMark is what [match.Explanation.String] puts before an obstacle.
const obstacleMark = "; apart, as "

// inWords words a stored score as a comparison of two loaded rows. The score itself weighs whole
// records, so its evidence may come from neither of the two.
func (b books) inWords(why record.Reason, first, second record.RowLinkID) record.Reason {
	if why.Basis != string(match.ByScore) {
		return why
	}
	weights, obstacle, apart := strings.Cut(why.Text, obstacleMark)
	why.Weights = weights
	why.Text = cmp.Or(b.compare(b.live(first), b.live(second)), "other rows of their records agree")
	if apart {
		why.Text += obstacleMark + obstacle
	}
	return why
}

// compare says how the key fields that both rows have agree, as in "same name; different phone".
func (b books) compare(first, second *link) string {
	if first == nil || second == nil {
		return ""
	}
	ours, theirs := first.keys(), second.keys()
	var same, similar, different []string
	for _, f := range b.keys {
		if f.IsFiller(ours[f.Name]) || f.IsFiller(theirs[f.Name]) {
			continue
		}
		switch level := f.Compare(ours[f.Name], theirs[f.Name]); {
		case level == match.Exact:
			same = append(same, f.Name)
		case level <= match.Most:
			similar = append(similar, f.Name)
		case level != match.Undecided:
			different = append(different, f.Name)
		}
	}
	var parts []string
	say := func(word string, fields []string) {
		if last := len(fields) - 1; last > 0 {
			parts = append(parts, word+" "+strings.Join(fields[:last], ", ")+" and "+fields[last])
		} else if last == 0 {
			parts = append(parts, word+" "+fields[0])
		}
	}
	say("same", same)
	say("similar", similar)
	say("different", different)
	return strings.Join(parts, "; ")
}

// linkKey finds what [matchKey] gives, as text.
var linkKey = regexp.MustCompile(`([\pL\pN_-]+):[\pL\pN_-]+\.[0-9a-f]{24}`)

// A refusal is the matcher's, with each key, which means nothing to a person, given as its adaptor.
type refusal struct{ error }

func (r refusal) Error() string { return linkKey.ReplaceAllString(r.error.Error(), "a row of $1") }

func (r refusal) Unwrap() error { return r.error }
