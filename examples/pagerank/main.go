// Pagerank ranks the pages of a graph, whose INPUT has a line "FROM TO" for each link. It writes
// page<TAB>rank, highest first, into PARALLELISM part files. It shows a range partition inside an
// iteration, and a convergence test.
//
//	pagerank INPUT OUTPUT PARALLELISM
package main

import (
	"context"
	"fmt"
	"iter"
	"log"
	"math"
	"os"
	"strconv"
	"strings"

	"github.com/cleave/cleave"
)

const (
	damping   = 0.85
	tolerance = 1e-9 // of a rank's change in one step, relative to the rank
	maxSteps  = 200
)

type link struct{ from, to string }

type rank struct {
	page  string
	value float64
}

var (
	byPage   = cleave.By(func(r rank) string { return r.page }).Named("page")
	byValue  = cleave.By(func(r rank) float64 { return r.value }).Named("rank")
	bySource = cleave.By(func(l link) string { return l.from }).Named("from")
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 4 {
		log.Fatal("usage: pagerank INPUT OUTPUT PARALLELISM")
	}
	parallelism, err := strconv.Atoi(os.Args[3])
	if err != nil {
		log.Fatalf("PARALLELISM is %q, not a number", os.Args[3])
	}

	env := cleave.NewEnv(cleave.Parallelism(parallelism))
	ranks := pageRank(cleave.FlatMap(cleave.ReadLines(env, os.Args[1]), parseLink))
	ranks.Sort(byValue.Desc().Then(byPage)).WriteText(os.Args[2], func(line []byte, r rank) []byte {
		return fmt.Appendf(line, "%s\t%.6g", r.page, r.value)
	})
	if _, err := env.Execute(context.Background()); err != nil {
		log.Fatal(err)
	}
}

// parseLink skips empty lines, and comments that start with #.
func parseLink(line string, emit func(link)) error {
	switch pages := strings.Fields(line); {
	case len(pages) == 0 || pages[0][0] == '#':
	case len(pages) == 2:
		emit(link{pages[0], pages[1]})
	default:
		return fmt.Errorf("the line %q is not two pages, FROM and TO", line)
	}
	return nil
}

// pageRank returns the rank of each page that a link names. The ranks add up to 1.
func pageRank(links cleave.DataSet[link]) cleave.DataSet[rank] {
	// Every page has a rank of zero here, so that one which nothing links to is still in each step's sum.
	pages := cleave.FlatMap(links, func(l link, emit func(rank)) error {
		emit(rank{page: l.from})
		emit(rank{page: l.to})
		return nil
	}).Distinct(byPage)
	pageCount := pages.Count().Broadcast()
	start := cleave.Map(pages, func(r rank) rank {
		return rank{r.page, 1 / float64(pageCount.Records()[0])}
	}).Using(pageCount)
	value := func(r *rank) *float64 { return &r.value }

	return cleave.IterateWhile(start, maxSteps, func(ranks cleave.DataSet[rank]) (next, unsettled cleave.DataSet[rank]) {
		shares := cleave.CoGroup(ranks, links, byPage, bySource, shareOut)
		received := cleave.Sum(shares.Union(pages).PartitionByRange(byPage).GroupBy(byPage), value)

		// What did not follow a link, through damping or from a page without links, goes to all pages alike.
		followed := cleave.Sum(received.GroupAll(), value).Broadcast()
		next = cleave.Map(received, func(r rank) rank {
			return rank{r.page, r.value + (1-followed.Records()[0].value)/float64(pageCount.Records()[0])}
		}).Using(followed, pageCount).Keeps(byPage, byPage)

		return next, cleave.FlatMap(cleave.Join(next, ranks, byPage, byPage), keepChanged)
	})
}

// shareOut divides the damped rank of one page among the pages that it links to.
func shareOut(ranks iter.Seq[rank], links iter.Seq[link], emit func(rank)) error {
	count := 0
	for range links {
		count++
	}
	for r := range ranks {
		for l := range links {
			emit(rank{l.to, damping * r.value / float64(count)})
		}
	}
	return nil
}

func keepChanged(p cleave.Pair[rank, rank], emit func(rank)) error {
	if math.Abs(p.Left.value-p.Right.value) > tolerance*p.Left.value {
		emit(p.Left)
	}
	return nil
}
