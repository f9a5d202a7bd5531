package federation_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stocktake/stocktake/harvest/federation"
	"github.com/stocktake/stocktake/harvest/federation/record"
)

// madeUp returns the same invented person for the same number. Some names are far commoner than others.
func madeUp(n int) record.Values {
	random := rand.New(rand.NewPCG(uint64(n), 1))
	word := func(kinds int) (text string) {
		for k := 400 + random.IntN(1+random.IntN(kinds)); k > 0; k /= 80 {
			text += string("bdfghklmnprstvwz"[k%16]) + string("aeiou"[k/16%5])
		}
		return text
	}
	first, last := word(2000), word(50_000)
	return record.Values{
		"name": first + " " + last, "email": fmt.Sprintf("%s.%s%d@example.org", first, last, random.IntN(100)),
		"phone": fmt.Sprintf("07%09d", random.IntN(1e9)), "number": fmt.Sprint("C", n), "city": word(500),
	}
}

// crowds returns two tables with so many rows between them. They share half their people, and in
// the second every other row lacks the number.
func crowds(b *testing.B, rows int) (tables [2]database) {
	for i := range tables {
		tables[i] = newSQLite(b, people)
		tx := must(tables[i].Begin())
		insert := must(tx.Prepare("INSERT INTO people (name, email, phone, number, city) VALUES (?, ?, ?, ?, ?)"))
		for n := range rows / 2 {
			p := madeUp(n + i*rows/4)
			if i*n%2 == 1 {
				p["number"] = ""
			}
			must(insert.Exec(p["name"], p["email"], p["phone"], p["number"], p["city"]))
		}
		must(0, tx.Commit())
	}
	return tables
}

func discover(b *testing.B, tables [2]database) *bank {
	store, _ := newStore(b)
	bank := newBank(b, store, federation.Options{})
	for i, name := range []string{"x", "y"} {
		bank.add(federation.AdaptorSpec{Name: name, URL: tables[i].url, Table: "people"})
		bank.goLive(name)
	}
	return bank
}

func BenchmarkDiscovery(b *testing.B) {
	for _, rows := range []int{10_000, 100_000, 400_000} {
		b.Run(fmt.Sprint(rows), func(b *testing.B) {
			tables := crowds(b, rows)
			for b.Loop() {
				b.ReportMetric(float64(must(discover(b, tables).hub.Domain(b.Context(), "customer")).Records), "records")
			}
		})
	}
}

func BenchmarkAfterDiscovery(b *testing.B) {
	for _, rows := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(rows), func(b *testing.B) {
			first, next := discover(b, crowds(b, rows)), rows
			first.allowAll(record.Update)
			newRow := func(bank *bank) {
				next++
				must(bank.hub.Send(b.Context(), "x", []record.Event{{Op: record.Create, Row: fmt.Sprint(next), Values: madeUp(next)}}, federation.SendOptions{}))
			}
			fresh := func() *bank { return join(b, first.Store, federation.Options{}) }
			second := fresh()
			newRow(second)
			for _, job := range []struct {
				name string
				do   func()
			}{
				{"new row", func() { newRow(first) }},
				{"new row, two processes in turn", func() { newRow([]*bank{first, second}[next%2]) }},
				{"new row, fresh process", func() { newRow(fresh()) }},
				{"routed change, fresh process", func() { next++; fresh().put("y:1", fmt.Sprint("credit=", next)) }},
				{"unchanged scan of half", func() { first.scan("y") }},
				{"search", func() {
					for r, err := range first.hub.Records(b.Context(), federation.Query{Keys: values("number=C7")}) {
						must(r, err)
					}
				}},
			} {
				job.do()
				job.do()
				b.Run(job.name, func(b *testing.B) {
					for b.Loop() {
						job.do()
					}
				})
			}
		})
	}
}
