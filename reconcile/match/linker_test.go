package match_test

import (
	"context"
	"encoding/json"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/reconcile/match"
)

func row(n int) match.Key { return match.Key{Source: "file", ID: strconv.Itoa(n)} }

// rows reads "a|b|c" for each record, and numbers them from 0.
func rows(lines ...string) (records []match.Record) {
	for i, line := range lines {
		records = append(records, match.Record{Key: row(i), Values: strings.Split(line, "|")})
	}
	return records
}

// shape gives each record a letter, the same for one entity.
func shape(l *match.Linker, records []match.Record) (letters string) {
	seen := map[match.EntityID]rune{}
	for _, r := range records {
		id, _ := l.Entity(r.Key)
		if seen[id] == 0 {
			seen[id] = 'a' + rune(len(seen))
		}
		letters += string(seen[id])
	}
	return letters
}

func linked(t *testing.T, spec string, records []match.Record) *match.Linker {
	t.Helper()
	return (&labelled{fields: fieldsOf(spec), records: records}).link(t)
}

func TestShortLists(t *testing.T) {
	const person = "given=name surname=name born=date home=address phone=phone"
	for _, tc := range []struct {
		name, fields, want string
		rows               []string
	}{
		{"a customer in three systems", "name=name email=email phone=phone customer=id", "aaa", []string{
			"Jones, Sally|niki@example.com|+81 123456|", "Jones||81 123456|890", "|||890",
		}},
		{"spellings", person, "aaab", []string{
			"José|O'Neil|1980-03-14|12 High Street|+44 20 7946 0101", "JOSE|ONeil|14 March 1980|12 High St.|(020) 7946-0101",
			"Jsoe|O’Neil|3/14/1980||", "Maria|Santos|1955-11-30|4 Mill Lane|0161 496 0777",
		}},
		{"a short name and swapped columns", person, "aaa", []string{
			"William|Archer|1980-03-14||", "Bill|Archer|1980-03-14||", "Archer|William|1980-03-14||",
		}},
		{"a move", person, "aa", []string{
			"Maria|Santos|1955-11-30|4 Mill Lane|0161 496 0777", "Maria|Santos|1955-11-30|90 Quay Road|0117 496 0222",
		}},
		{"a household", person, "abc", []string{
			"Mary|Archer|1980-03-14|12 High St|020 7946 0101", "John|Archer|1978-07-02|12 High St|020 7946 0101", "Tim|Archer||12 High St|020 7946 0101",
		}},
		{"twins", person, "ab", []string{
			"Mary|Archer|2001-03-14|12 High St|020 7946 0101", "Lucy|Archer|2001-03-14|12 High St|020 7946 0101",
		}},
		{"a parent of the same name", person, "ab", []string{"John|Archer|1950-06-20|12 High St|", "John|Archer|1981-02-03|12 High St|"}},
		{"namesakes", "name=name born=date town=text", "ab", []string{"John Smith|1950-06-20|Leeds", "John Smith|1981-02-03|Leeds"}},
		{"a name and an address", "name=text home=address", "aab", []string{
			"John Smith|12 High Street", "Smith, John|12 High St", "Mary Smith|12 High Street",
		}},
		{"an email", "name=name email=email", "aab", []string{"Ann Lee|ann.lee@example.com", "A. Lee|Ann.Lee@Example.com", "Dan Lee|dan.lee@example.com"}},
		{"a family's email", "name=name email=email", "ab", []string{"John Smith|smiths@example.com", "Mary Smith|smiths@example.com"}},
		{"colleagues' emails", "name=name email=email", "ab", []string{"J Fairweather|jfairweather@example.com", "K Fairweather|kfairweather@example.com"}},
		{"neighbours", "line=address town=text", "aab", []string{"12 Mill Lane|Leeds", "12 Mill Ln|Leeds", "14 Mill Lane|Leeds"}},
		{"namesakes' emails", "name=name email=email", "ab", []string{"John Smith|john.smith@example.com", "John Smith|john.smith@mail.test"}},
		{"a change of name", "name=name born=date email=email", "aa", []string{"Ann Lee|1980-03-14|ann80@example.com", "Ann Okafor|1980-03-14|ann80@example.com"}},
		{"companies", "name=name town=text", "aab", []string{"Northwind Traders Ltd|Leeds", "Northwind Traders Ltd.|LEEDS", "Contoso Ltd|Leeds"}},
		{"a bridge", "name=name born=date phone=phone", "abc", []string{
			"John Smith|1950-06-20|020 7946 0101", "J. Smith||020 7946 0101", "Jane Smith|1981-02-03|020 7946 0101",
		}},
		{"a shared id", "name=name ref=id", "aa", []string{"Ann Lee|00-123", "Bob Ray|123.0"}},
		{"fillers are no id", "name=name ref=id", "abcdef", []string{"Ann|N/A", "Bob|n/a", "Cy|000-00-0000", "Di|0", "Ed|1.2E+11", "Flo|1.2E+11"}},
		{"two ids", "name=name born=date phone=phone ref=id", "ab", []string{
			"Ann Lee|1980-03-14|020 7946 0101|1001", "Ann Lee|1980-03-14|020 7946 0101|1002",
		}},
		{"a veto beats a shared id", "account=id passport=id!", "ab", []string{"7|P1", "7|P2"}},
		{"an ambiguous date", "name=name born=date", "abc", []string{"John Smith|01/02/1980", "John Smith|1980-01-02", "John Smith|1980-02-01"}},
		{"nothing to go on", "name=name born=date", "abc", []string{"|", "|", "-|unknown"}},
		{"papers", paperFields, "aabcd", []string{
			"Efficient Query Processing on Streams|Ana Silva, Bo Chen|SIGMOD Conference|2001",
			"Efficient query processing on streams.|B. Chen, A. Silva|International Conference on Management of Data|2001",
			"Efficient Query Processing on Streams|Ana Silva, Bo Chen|VLDB J.|2003",
			"A Survey of Spatial Index Structures|Ana Silva, Bo Chen|SIGMOD Conference|2001",
			"Efficient Query Processing on Graphs|Kim Park|SIGMOD Conference|2001",
		}},
		{"parts of a paper", paperFields, "ab", []string{
			"Notes on Transaction Recovery, Part 1|Ana Silva|Data Bulletin|1999", "Notes on Transaction Recovery, Part 2|Ana Silva|Data Bulletin|1999",
		}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			set := &labelled{fields: fieldsOf(tc.fields), records: rows(tc.rows...)}
			l := set.link(t)
			why, _ := l.Explain(row(0), row(1))
			assert.Equal(t, tc.want, shape(l, set.records), "in a batch: %s", why)
			assert.Equal(t, tc.want, shape(set.putEach(t, match.Options{}), set.records), "one at a time")
		})
	}
}

func TestAChainIsNoEntity(t *testing.T) {
	var lines []string
	for step := range 12 {
		var values []string
		for f := range 4 { // each step changes one more field
			values = append(values, strings.Repeat(string(rune('a'+(step+f)/4*4+f)), 9))
		}
		lines = append(lines, strings.Join(values, "|"))
	}
	records := rows(lines...)
	got := shape(linked(t, "a=code b=code c=code d=code", records), records)
	for i := range len(got) - 4 {
		assert.NotEqual(t, got[i], got[i+4], "rows with nothing in common, in %s", got)
	}
	assert.Less(t, got[len(got)-1], byte('a'+len(got)-1), "neighbours do link")
}

func TestASplitOutlastsARerun(t *testing.T) {
	const spec = "name=name born=date phone=phone"
	records := rows("Sally Jones|1980-03-14|020 7946 0101", "Jones, Sally|14/03/1980|+44 20 7946 0101", "Sally Jones|1980-03-14|")
	m := newMirror()
	l, err := match.New(fieldsOf(spec), m.options())
	require.NoError(t, err)
	put := func(records ...match.Record) {
		change, err := l.Put(records...)
		require.NoError(t, err)
		m.apply(t, change, records...)
	}
	put(records[:2]...)
	id, _ := l.Entity(row(0))
	put(records[2])
	require.Equal(t, []match.Key{row(0), row(1), row(2)}, l.Members(id))

	change, err := l.Split(row(0))
	require.NoError(t, err)
	m.apply(t, change)
	split, _ := l.Entity(row(0))
	assert.Equal(t, []match.Split{{From: id, Into: split}}, change.Splits)

	l, err = match.Restore(t.Context(), fieldsOf(spec), m.state(), m.options())
	require.NoError(t, err)
	put(records...)
	_, err = l.Train(t.Context())
	require.NoError(t, err)
	change, err = l.Relink(t.Context())
	require.NoError(t, err)
	assert.Zero(t, change)
	assert.Equal(t, []match.Key{row(0)}, l.Members(split))

	m.apply(t, l.Delete(row(0)))
	put(records[0])
	assert.Equal(t, []match.Key{row(1), row(2)}, l.Members(id))
	assert.Empty(t, l.Reviews())

	_, err = l.Merge(row(0), row(1))
	require.NoError(t, err)
	assert.Len(t, l.Members(id), 3)
	assert.Equal(t, []match.Key{row(0), row(1)}, l.Certain(row(0)))
}

func TestAMergeLeavesARedirect(t *testing.T) {
	l := linked(t, "a=id b=id", rows("1|", "|2"))
	change, err := l.Put(match.Record{Key: row(2), Values: []string{"1", "2"}})
	require.NoError(t, err)
	assert.Equal(t, []match.Merge{{From: "2", Into: "1"}}, change.Merges)
	id, ok := l.Resolve("2")
	assert.True(t, ok)
	assert.EqualValues(t, "1", id)

	assert.Equal(t, []match.Split{{From: "1", Into: "3"}}, l.Delete(row(2)).Splits)
	assert.Equal(t, []match.EntityID{"1"}, l.Delete(row(0)).Retired)
	_, ok = l.Resolve("2")
	assert.False(t, ok)
}

func TestAnIDStopsLinkingPastItsLimit(t *testing.T) {
	records := rows(strings.Fields(strings.Repeat("42 ", match.MaxSharedID+1))...)
	l := linked(t, "ref=id", records[1:])
	assert.Equal(t, 1, l.Size().Entities)
	_, err := l.Put(records[0])
	require.NoError(t, err)
	assert.Equal(t, len(records), l.Size().Entities)
	l.Delete(row(5))
	assert.Equal(t, 1, l.Size().Entities)
}

func TestReviews(t *testing.T) {
	l := linked(t, "name=name born=date ref=id", rows("Ann Lee|1980-03-14|1001", "Ann Lee|1980-03-14|1002"))
	reviews := l.Reviews()
	require.Len(t, reviews, 1)
	why := reviews[0].Why
	assert.Equal(t, match.DifferentIDs, why.Obstacle)
	sum := why.Prior
	for _, e := range why.Evidence {
		sum += e.Weight
	}
	assert.InDelta(t, why.Weight, sum, 1e-9)
	a, _ := l.Assignment(row(0))
	assert.Equal(t, match.OutcomeReview, a.Outcome)

	stored, err := json.Marshal(reviews[0])
	require.NoError(t, err)
	var read match.Review
	require.NoError(t, json.Unmarshal(stored, &read))
	assert.Equal(t, reviews[0], read)

	change, err := l.Decide(match.Decision{Pair: read.Pair, Verdict: match.Same})
	require.NoError(t, err)
	assert.Equal(t, []match.Pair{read.Pair}, change.Settled)
	assert.Equal(t, match.ByPerson, change.Assigned[0].Why.Basis)
}

func TestRefusalsChangeNothing(t *testing.T) {
	records := rows("Ann|P1", "Bob|P2", "Cy|", "Di|")
	l := linked(t, "name=name passport=id!", records)
	decide := func(a, b int, verdict match.Verdict) error {
		_, err := l.Decide(match.Decision{Pair: match.Pair{A: row(a), B: row(b)}, Verdict: verdict})
		return err
	}
	require.NoError(t, decide(0, 2, match.Same))
	require.NoError(t, decide(2, 3, match.Same))
	assert.ErrorIs(t, decide(1, 3, match.Same), match.ErrConflict)
	assert.ErrorIs(t, decide(0, 3, match.NotSame), match.ErrConflict)
	assert.ErrorIs(t, decide(0, 9, match.Same), match.ErrUnknownRecord)
	assert.ErrorContains(t, decide(0, 1, "maybe"), "not a verdict")
	for _, bad := range []match.Record{{Key: row(5)}, {Values: []string{"", ""}}, {Key: row(5), Values: []string{strings.Repeat("a", match.MaxValueBytes+1), ""}}} {
		_, err := l.Put(match.Record{Key: row(1), Values: []string{"Bob", "P1"}}, bad)
		assert.ErrorIs(t, err, match.ErrInvalidRecord)
	}
	stopped, stop := context.WithCancel(t.Context())
	stop()
	_, err := l.Relink(stopped)
	assert.ErrorIs(t, err, context.Canceled)
	assert.Equal(t, "abaa", shape(l, records))
}

// The veto comes from a record that an id ties to one side, not from the two named.
func TestADecisionIsKeptOrRefused(t *testing.T) {
	records := rows("7|P1", "7|", "8|P2", "8|")
	l := linked(t, "account=id passport=id!", records)
	_, err := l.Merge(row(1), row(3))
	assert.ErrorIs(t, err, match.ErrConflict)
	assert.Equal(t, "aabb", shape(l, records))
}

func TestBadSettings(t *testing.T) {
	fields := fieldsOf("name=name")
	other, damaged := linked(t, "name=text", nil).Model(), match.Model{}
	require.NoError(t, json.Unmarshal([]byte(`{"matches": 1, "fields": [{"name": "name", "type": "name"}]}`), &damaged))
	for want, opts := range map[string]match.Options{
		"other fields": {Model: &other}, "damaged": {Model: &damaged}, "between 0 and 1": {LinkThreshold: 0.5, ReviewThreshold: 0.6},
	} {
		_, err := match.New(fields, opts)
		assert.ErrorContains(t, err, want)
	}
	for want, spec := range map[string]string{"from 1 to": "", "twice": "a=id a=id", "unknown type": "a=b", "only an id": "a=name!"} {
		_, err := match.New(fieldsOf(spec), match.Options{})
		assert.ErrorContains(t, err, want)
	}
	_, err := match.Link(t.Context(), fields, append(rows("a"), rows("b")...), match.Options{})
	assert.ErrorContains(t, err, "file:0 is given twice")
}
