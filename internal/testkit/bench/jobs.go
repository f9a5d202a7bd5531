//go:build unix

package main

import (
	"context"
	"fmt"
	"strings"
)

// firstSync measures syncs into new stores, and returns the last of them.
func (b *bench) firstSync(ctx context.Context, kind string, s shape, via func(string) string) (st store, cost sample, err error) {
	cost, err = b.median(func(int) (sample, error) {
		if st, err = b.newStore(ctx, kind, s, via); err != nil {
			return sample{}, err
		}
		return st.run(ctx, "sync")
	})
	return st, cost, err
}

func (b *bench) measureSyncs(ctx context.Context, s shape) error {
	return b.syncTable(ctx, s, s.String(), direct)
}

func (b *bench) syncTable(ctx context.Context, s shape, title string, via func(string) string) error {
	if err := b.build(ctx, s); err != nil {
		return err
	}
	baseline, err := b.dump(ctx, s, via)
	if err != nil {
		return err
	}
	fmt.Printf("\n%s\n\n| job | store | time | peak memory | of pg_dump |\n|---|---|---|---|---|\n| pg_dump --schema-only | | %s | |\n",
		title, baseline)
	for k, kind := range storeKinds() {
		st, first, err := b.firstSync(ctx, kind, s, via)
		if err != nil {
			return err
		}
		same, err := st.repeat(ctx, "sync")
		if err != nil {
			return err
		}
		changed, err := b.median(func(round int) (sample, error) {
			if err := b.changeOnePercent(ctx, s, k*b.runs+round); err != nil {
				return sample{}, err
			}
			return st.run(ctx, "sync")
		})
		if err != nil {
			return err
		}
		for i, cost := range []sample{first, same, changed} {
			fmt.Printf("| %s | %s | %s | %s |\n", []string{"first sync", "nothing changed", "1% changed"}[i], kind, cost, cost.ratio(baseline))
		}
	}
	return nil
}

// everyday returns the commands that are timed on a filled store, each after its title.
func everyday(s shape) [][2]string {
	schema := "pg." + s.database(0) + ".s000"
	table := "pg." + s.database(0) + "." + tableName(0, 0)
	return [][2]string{
		{"sync, nothing changed", "sync"}, {"preview, nothing changed", "preview pg"}, {"refresh of a table", "refresh " + table},
		{"show", "show " + table}, {"ls of a schema", "ls " + schema}, {"search", "search email --limit 20"},
		{"why", "why " + table + ".email"}, {"history", "history " + table}, {"impact", "impact " + table + ".price"},
		{"annotate", "annotate " + table + " --tag gold"}, {"run list", "run list"},
		{"ls -r --json", "ls -r --json"}, {"links --json", "links --json"}, {"export", "export"},
	}
}

// measureTenfold shows how each job grows with the estate.
func (b *bench) measureTenfold(ctx context.Context) error {
	fmt.Printf("\n%s, against %s\n\n| job | store | time | peak memory | tenfold time | peak memory | growth |\n|---|---|---|---|---|---|---|\n", tenfold(), standard())
	for _, kind := range storeKinds() {
		var titles []string
		var costs [2][]sample
		for i, s := range []shape{standard(), tenfold()} {
			if err := b.build(ctx, s); err != nil {
				return err
			}
			st, first, err := b.firstSync(ctx, kind, s, direct)
			if err != nil {
				return err
			}
			titles, costs[i] = []string{"first sync"}, []sample{first}
			for _, job := range everyday(s) {
				cost, err := st.repeat(ctx, job[1])
				if err != nil {
					return err
				}
				titles, costs[i] = append(titles, job[0]), append(costs[i], cost)
			}
			marking, clearing, err := st.loseAFifth(ctx, s)
			if err != nil {
				return err
			}
			titles = append(titles, "sync that marks a fifth", "clear-gone of that")
			costs[i] = append(costs[i], marking, clearing)
		}
		for j, title := range titles {
			fmt.Printf("| %s | %s | %s | %s | %s |\n", title, kind, costs[0][j], costs[1][j], costs[1][j].ratio(costs[0][j]))
		}
	}
	return nil
}

func (st store) loseAFifth(ctx context.Context, s shape) (marking, clearing sample, err error) {
	exclude := []string{"source", "set", "pg"}
	for schema := range s.schemas / 5 {
		exclude = append(exclude, "--exclude", fmt.Sprintf("*.s%03d", schema))
	}
	// Each round ends with the fifth back in place.
	var clearings []sample
	marking, err = st.median(func(int) (sample, error) {
		var costs [5]sample
		for i, args := range [][]string{exclude, {"sync"}, strings.Fields("clear-gone --days 0 --apply"), {"source", "set", "pg", "--exclude", ""}, {"sync"}} {
			var err error
			if costs[i], err = st.run(ctx, args...); err != nil {
				return sample{}, err
			}
		}
		clearings = append(clearings, costs[2])
		return costs[1], nil
	})
	if err == nil {
		clearing, err = st.median(func(round int) (sample, error) { return clearings[round], nil })
	}
	return marking, clearing, err
}

// measureYear shows what a year of daily runs, each with changes, does to a store.
func (b *bench) measureYear(ctx context.Context) error {
	s := standard()
	if err := b.build(ctx, s); err != nil {
		return err
	}
	fmt.Printf("\nAfter 365 syncs that each change 1%%\n\n| job | store | new store | peak memory | after a year | peak memory | growth |\n|---|---|---|---|---|---|---|\n")
	for _, kind := range storeKinds() {
		st, err := b.newStore(ctx, kind, s, direct)
		if err != nil {
			return err
		}
		var costs [2][]sample
		for i, days := range []int{1, 365} {
			for day := 0; day < days && err == nil; day++ {
				if err = b.changeOnePercent(ctx, s, day); err == nil {
					_, err = st.run(ctx, "sync")
				}
			}
			for _, job := range everyday(s) {
				var cost sample
				if err == nil {
					cost, err = st.repeat(ctx, job[1])
				}
				costs[i] = append(costs[i], cost)
			}
		}
		if err != nil {
			return err
		}
		for j, job := range everyday(s) {
			fmt.Printf("| %s | %s | %s | %s | %s |\n", job[0], kind, costs[0][j], costs[1][j], costs[1][j].ratio(costs[0][j]))
		}
	}
	return nil
}
