package main

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/cleave/cleave"
)

// plainRanks is the textbook power iteration.
func plainRanks(links []link) map[string]float64 {
	degree := map[string]float64{}
	for _, l := range links {
		degree[l.from]++
		degree[l.to] += 0
	}
	n := float64(len(degree))
	ranks := map[string]float64{}
	for page := range degree {
		ranks[page] = 1 / n
	}
	for range 300 {
		dangling := 0.0
		for page, d := range degree {
			if d == 0 {
				dangling += ranks[page]
			}
		}
		next := map[string]float64{}
		for page := range degree {
			next[page] = (1-damping)/n + damping*dangling/n
		}
		for _, l := range links {
			next[l.to] += damping * ranks[l.from] / degree[l.from]
		}
		ranks = next
	}
	return ranks
}

func TestConvergesToThePowerIteration(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	links := make([]link, 400)
	for i := range links { // pages below 10 get no links, and those from 70 up give none
		links[i] = link{strconv.Itoa(random.IntN(70)), strconv.Itoa(10 + random.IntN(70))}
	}
	env := cleave.NewEnv(cleave.Parallelism(3))
	result := pageRank(cleave.FromSlice(env, links)).Collect()
	report, err := env.Execute(t.Context())
	if err != nil {
		t.Fatal(err)
	}

	want := plainRanks(links)
	if len(result.Records()) != len(want) {
		t.Errorf("%d ranks for %d pages", len(result.Records()), len(want))
	}
	for _, r := range result.Records() {
		if !(math.Abs(r.value-want[r.page]) < 1e-8) {
			t.Errorf("page %s has rank %g, want %g", r.page, r.value, want[r.page])
		}
	}
	steps := 0
	for _, stage := range report.Stages {
		steps = max(steps, stage.Runs)
	}
	if steps < 2 || steps >= maxSteps {
		t.Errorf("ran %d steps; the convergence test should end the loop", steps)
	}
}

func TestParseLink(t *testing.T) {
	var got []link
	for _, line := range []string{"# from to", "", "a b", " b\tc\r"} {
		if err := parseLink(line, func(l link) { got = append(got, l) }); err != nil {
			t.Fatal(err)
		}
	}
	if want := []link{{"a", "b"}, {"b", "c"}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if parseLink("a b c", func(link) {}) == nil {
		t.Error("a line of three pages was accepted")
	}
}
