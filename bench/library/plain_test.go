package library

import (
	"iter"
	"maps"
	"slices"
)

func taxed(e event) event             { e.Cents += e.Cents / 5; return e }
func isDear(e event) bool             { return e.Cents > 50_000 }
func cents(e event) int64             { return e.Cents }
func pickPart(e event, count int) int { return int(e.ID) % count }

func higher(a, b event) event {
	if b.Score > a.Score {
		return b
	}
	return a
}

func totalCents(events iter.Seq[event]) (sum int64) {
	for e := range events {
		sum += e.Cents
	}
	return sum
}

func mapped[T, U any](in []T, f func(T) U) []U {
	out := make([]U, len(in))
	for i, record := range in {
		out[i] = f(record)
	}
	return out
}

func filtered(in []event, keep func(event) bool) (out []event) {
	for _, e := range in {
		if keep(e) {
			out = append(out, e)
		}
	}
	return out
}

func scattered(in []event) []event {
	var out [parts][]event
	for _, e := range in {
		out[pickPart(e, parts)] = append(out[pickPart(e, parts)], e)
	}
	return slices.Concat(out[:]...)
}

func totalsByUser(in []event, term func(event) int64) []int64 {
	totals := map[string]int64{}
	for _, e := range in {
		totals[e.User] += term(e)
	}
	return slices.Collect(maps.Values(totals))
}

func eventsByUser(t tables) map[string][]event {
	groups := map[string][]event{}
	for _, e := range t.events {
		groups[e.User] = append(groups[e.User], e)
	}
	return groups
}

func whereUserListed(t tables, listed bool) []event {
	users := usersByName(t)
	return filtered(t.events, func(e event) bool { _, ok := users[e.User]; return ok == listed })
}

// withIdleUsers adds a pair for each user who is in none.
func withIdleUsers(t tables, pairs []pair) []pair {
	active := make(map[string]bool, len(t.users))
	for _, p := range pairs {
		active[p.Right.Name] = true
	}
	for _, u := range t.users {
		if !active[u.Name] {
			pairs = append(pairs, pair{Right: u, HasRight: true})
		}
	}
	return pairs
}
