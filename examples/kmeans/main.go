// Kmeans finds K clusters among the points of a CSV file with the columns x and y, and prints their centers
// as CSV. It shows a broadcast inside an iteration: the points stay put, and the centers go to them.
//
//	kmeans INPUT K
package main

import (
	"context"
	"log"
	"math"
	"os"
	"slices"
	"strconv"

	"github.com/cleave/cleave"
	"github.com/cleave/cleave/format/csv"
)

const maxSteps = 100

type point struct{ X, Y float64 }

// A cluster is the mean of some points.
type cluster struct {
	ID     int64
	X, Y   float64
	Points int64
}

var (
	byID    = cleave.By(func(c cluster) int64 { return c.ID }).Named("id")
	byPlace = cleave.By(func(p point) float64 { return p.X }).Then(cleave.By(func(p point) float64 { return p.Y }))
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 3 {
		log.Fatal("usage: kmeans INPUT K")
	}
	k, err := strconv.ParseInt(os.Args[2], 10, 64)
	if err != nil || k < 1 {
		log.Fatalf("K is %q, not a number from 1 up", os.Args[2])
	}

	env := cleave.NewEnv()
	points := cleave.Read(env, csv.Read[point](csv.Options{}, os.Args[1]))
	kMeans(points, points.Distinct(byPlace).SampleN(k)).Sort(byID).Write("-", csv.Format[cluster](csv.Options{}))
	if _, err := env.Execute(context.Background()); err != nil {
		log.Fatal(err)
	}
}

// kMeans moves centers from the given seeds until none moves. A center that is nearest to no point is dropped.
func kMeans(points, seeds cleave.DataSet[point]) cleave.DataSet[cluster] {
	start := cleave.Map(cleave.ZipWithIndex(seeds), func(seed cleave.Indexed[point]) cluster {
		return cluster{ID: seed.Index, X: seed.Record.X, Y: seed.Record.Y}
	})
	return cleave.IterateWhile(start, maxSteps, func(clusters cleave.DataSet[cluster]) (next, moved cleave.DataSet[cluster]) {
		centers := clusters.Broadcast()
		members := cleave.Map(points, func(p point) cluster {
			return cluster{nearest(centers.Records(), p).ID, p.X, p.Y, 1}
		}).Using(centers)
		next = cleave.Aggregate(members.GroupBy(byID), mean)

		moved = next.Filter(func(c cluster) bool {
			before := centers.Records()[slices.IndexFunc(centers.Records(), func(old cluster) bool { return old.ID == c.ID })]
			// Rounding depends on the order in which points were added, so a tiny move counts as none.
			return math.Hypot(c.X-before.X, c.Y-before.Y) > 1e-9*math.Hypot(c.X, c.Y)+1e-12
		}).Using(centers)
		return next, moved
	})
}

// mean adds up coordinates, and divides at the end.
var mean = cleave.Fold[cluster, cluster, cluster]{
	Start: func(c cluster) cluster { return c },
	Add:   add,
	Merge: add,
	Result: func(sum cluster) cluster {
		return cluster{sum.ID, sum.X / float64(sum.Points), sum.Y / float64(sum.Points), sum.Points}
	},
}

func add(a, b cluster) cluster { return cluster{a.ID, a.X + b.X, a.Y + b.Y, a.Points + b.Points} }

func nearest(centers []cluster, p point) cluster {
	best, least := centers[0], math.Inf(1)
	for _, c := range centers {
		if squared := (c.X-p.X)*(c.X-p.X) + (c.Y-p.Y)*(c.Y-p.Y); squared < least {
			best, least = c, squared
		}
	}
	return best
}
