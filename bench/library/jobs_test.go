package library

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cleave/cleave"
)

var (
	byUser  = cleave.By(func(e event) string { return e.User })
	byID    = cleave.By(func(e event) int64 { return e.ID })
	byScore = cleave.By(func(e event) float64 { return e.Score })
	byName  = cleave.By(func(u user) string { return u.Name })
)

type pair = cleave.Pair[event, user]

// jobs are the three that have a target.
var jobs = []contest{
	inOrder("Sort",
		func(s sets) cleave.DataSet[event] { return s.events.Sort(byUser.Then(byID)) },
		func(t tables) []event { return sorted(t.events, compareUsers) }),
	inAnyOrder("Group",
		func(s sets) cleave.DataSet[event] {
			return cleave.Sum(s.events.GroupBy(byUser), func(e *event) *int64 { return &e.Cents })
		},
		func(t tables) []event {
			return reduced(t.events, func(a, b event) event { a.Cents += b.Cents; return a })
		}),
	inAnyOrder("Join",
		func(s sets) cleave.DataSet[pair] { return cleave.Join(s.events, s.users, byUser, byName) },
		func(t tables) []pair { return joined(t, false) }),
}

func compareUsers(a, b event) int {
	if c := strings.Compare(a.User, b.User); c != 0 {
		return c
	}
	return cmp.Compare(a.ID, b.ID)
}

func compareScores(a, b event) int { return cmp.Compare(a.Score, b.Score) }

func sorted(events []event, compare func(a, b event) int) []event {
	events = slices.Clone(events)
	slices.SortFunc(events, compare)
	return events
}

// reduced merges each user's events, with one map access for most.
func reduced(events []event, merge func(a, b event) event) []event {
	var totals []event
	places := map[string]int{}
	for _, e := range events {
		if i, ok := places[e.User]; ok {
			totals[i] = merge(totals[i], e)
		} else {
			places[e.User] = len(totals)
			totals = append(totals, e)
		}
	}
	return totals
}

func usersByName(t tables) map[string]user {
	users := make(map[string]user, len(t.users))
	for _, u := range t.users {
		users[u.Name] = u
	}
	return users
}

func joined(t tables, keepUnmatched bool) []pair {
	users := usersByName(t)
	pairs := make([]pair, 0, len(t.events))
	for _, e := range t.events {
		if u, ok := users[e.User]; ok || keepUnmatched {
			pairs = append(pairs, pair{Left: e, Right: u, HasLeft: true, HasRight: ok})
		}
	}
	return pairs
}
