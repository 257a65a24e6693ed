package main

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/cleave/cleave"
)

func TestFindsTheMeanOfEachBlob(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var points []point
	var want []cluster
	for id, middle := range []point{{0, 0}, {20, 0}, {60, 10}} {
		blob := cluster{ID: int64(id), Points: int64(500 * (id + 1))}
		for range blob.Points {
			p := point{middle.X + random.NormFloat64(), middle.Y + random.NormFloat64()}
			points = append(points, p)
			blob.X += p.X / float64(blob.Points)
			blob.Y += p.Y / float64(blob.Points)
		}
		want = append(want, blob)
	}

	// At first the second seed also wins half of the first blob, so one step is not enough.
	env := cleave.NewEnv(cleave.Parallelism(2))
	seeds := cleave.FromSlice(env, []point{{-5, 0}, {5, 0}, {45, 0}})
	result := kMeans(cleave.FromSlice(env, points), seeds).Sort(byID).Collect()
	if _, err := env.Execute(t.Context()); err != nil {
		t.Fatal(err)
	}

	got := result.Records()
	if len(got) != len(want) {
		t.Fatalf("got %v, want %v", got, want)
	}
	for i, c := range got {
		if c.Points != want[i].Points || !(math.Hypot(c.X-want[i].X, c.Y-want[i].Y) < 1e-9) {
			t.Errorf("got %v, want %v", c, want[i])
		}
	}
}
