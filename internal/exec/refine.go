package exec

import (
	"io"
	"slices"
	"strings"

	"github.com/cleave/cleave/internal/blocks"
	"github.com/cleave/cleave/internal/sortkey"
	"github.com/cleave/cleave/ranges"
)

// A bucket that came out too large to sort is sampled and split again, as often as it takes, before the
// stage that reads it starts. A key that fills a bucket by itself gets one of its own, which needs no
// sort. So a bad sample costs time, and nothing else.

// A bucketID is one bucket of the data that starts and ends with two sets.
type bucketID struct {
	first, last *blocks.Set
	bucket      int
}

// sampledKeyBytes is how much of a key the first sample keeps. Each further round keeps eight times more.
const sampledKeyBytes = 512

// refine returns the input's spans, with those of the stage's share small enough to sort.
func (s *stage) refine() ([]span, error) {
	input := s.work.Input
	needed := s.work.neededRows(s.share)
	var spans []span
	for _, whole := range input.spans() {
		if !s.isOversized(whole) || !needed(whole.first, whole.first+whole.Rows) {
			spans = append(spans, whole)
			continue
		}
		id := bucketID{input.Sets[0], input.Sets[len(input.Sets)-1], whole.bucket}
		if s.refined[id] == nil {
			parts, err := s.split(whole, input.Layout.tails(), sampledKeyBytes)
			if err != nil {
				return nil, err
			}
			s.refined[id] = parts
		}
		spans = append(spans, s.refined[id]...)
	}
	return spans, nil
}

func (s *stage) isOversized(whole span) bool {
	most := s.sizing.maxBucket
	if whole.hasLongRecords() {
		most = s.sizing.maxLongBucket
	}
	return whole.Order != inOrder && whole.Rows > 1 && sortCost(whole.Rows, whole.Bytes) > most
}

// split cuts a span between keys that differ in more than their last tails.
func (s *stage) split(whole span, tails, keyBytes int) ([]span, error) {
	withinGroup := whole.Order == oneHead
	if withinGroup {
		tails = 0
	}
	buckets := max(s.sizing.bucketsFor(sortCost(whole.Rows, whole.Bytes)), 4)
	sampling := Sampling{Size: s.sizing.sampleFor(buckets, 0), KeyBytes: keyBytes, Tails: tails}
	sample, shared, err := s.sampleSpan(whole, sampling)
	switch {
	case err != nil:
	case shared.allEqual() && tails > 0:
		whole.Order = oneHead
		return s.split(whole, tails, keyBytes)
	case shared.allEqual():
		whole.Order = inOrder
		return []span{whole}, nil
	case len(shared.prefix) > keyBytes/2:
		sampling.Skip = len(shared.prefix)
		sample, _, err = s.sampleSpan(whole, sampling)
	}
	if err != nil {
		return nil, err
	}
	moved, err := s.moveSpan(whole, routeBySample(sample, buckets, sampling), sampling)
	if err != nil {
		return nil, err
	}
	var spans []span
	for _, part := range moved.spans() {
		part.first += whole.first
		if part.Rows == 0 {
			continue
		} else if !s.isOversized(part) {
			spans = append(spans, part)
			continue
		}
		parts, err := s.split(part, tails, min(keyBytes, 1<<27)*8)
		if err != nil {
			return nil, err
		}
		spans = append(spans, parts...)
	}
	if !slices.ContainsFunc(spans, func(part span) bool { return part.sets[0] == moved.Sets[0] }) {
		moved.Sets[0].Free()
	}
	for i := range spans {
		spans[i].glued = spans[i].glued || withinGroup && i > 0
	}
	return spans, nil
}

// stageOn returns a stage over the records of one span, in the order in which they are stored, and its end.
func (s *stage) stageOn(whole span, work *Work) (inner *stage, end func()) {
	work.Name, work.Nodes, work.Layout = "Split large buckets", s.work.Nodes[:1], s.work.Input.Layout
	work.Input = &Data{Layout: work.Layout, Rows: whole.Rows, Spans: []Span{whole.Span}}
	inner = s.newStage(s.ctx, work, work.All())
	inner.index = s.monitor.stageStarted(work, whole.Bytes)
	return inner, func() {
		inner.cancel()
		s.monitor.stageEnded(inner.index)
	}
}

// sampleSpan draws some of a span's keys, and finds what all of them start with.
func (s *stage) sampleSpan(whole span, sampling Sampling) (sample []Sampled, all sharedPrefix, err error) {
	inner, end := s.stageOn(whole, &Work{Sample: sampling})
	defer end()
	reservoirs, prefixes := make([]*ranges.Reservoir[Sampled], s.sizing.threads), make([]sharedPrefix, s.sizing.threads)
	err = inner.runExtents(whole, func(t *thread) func(*records) error {
		reservoirs[t.index] = inner.newReservoir(t)
		return func(r *records) error {
			sampling.draw(reservoirs[t.index], r)
			shared := prefixes[t.index]
			for _, key := range r.keys {
				shared.add(sortkey.Head(key, sampling.Tails))
			}
			prefixes[t.index] = shared
			return nil
		}
	})
	var samples []ranges.Sample[Sampled]
	for i, shared := range prefixes {
		if shared.started {
			all.add(shared.prefix)
			all.longest, samples = max(all.longest, shared.longest), append(samples, reservoirs[i].Sample())
		}
	}
	return ranges.Merge(sampling.Size, samples...).Values(), all, err
}

// A sharedPrefix is what some keys all start with.
type sharedPrefix struct {
	started bool
	prefix  string
	longest int // key
}

func (p *sharedPrefix) add(key string) {
	if !p.started {
		p.started, p.prefix = true, strings.Clone(key)
	} else if !strings.HasPrefix(key, p.prefix) {
		p.prefix = p.prefix[:sortkey.SharedPrefix(p.prefix, key)]
	}
	p.longest = max(p.longest, len(key))
}

func (p *sharedPrefix) allEqual() bool { return p.longest == len(p.prefix) }

func (s *stage) moveSpan(whole span, route *Route, drawn Sampling) (*Data, error) {
	inner, end := s.stageOn(whole, &Work{Route: route, Tails: drawn.Tails, Skip: drawn.Skip})
	defer end()
	exchange, err := inner.newExchange()
	if err == nil {
		err = inner.runExtents(whole, func(t *thread) func(*records) error { return exchange.newWriter(t).write })
	}
	if err != nil {
		return nil, err
	}
	return exchange.finish().Data, nil
}

// runExtents runs tasks that each read some runs' share of a span, since only the whole knows its rows.
func (s *stage) runExtents(whole span, open func(*thread) func(*records) error) error {
	runs := whole.appendRuns(nil)
	return s.run(func(t *thread) feed {
		c, visit := t.newCursor(nil), open(t)
		var claimed []*blocks.Run
		return feed{
			claim: func() (bytes int64, err error) {
				count := 0
				for ; count < len(runs) && bytes < int64(s.piece); count++ {
					bytes += int64(runs[count].Len(whole.bucket))
				}
				if claimed, runs = runs[:count], runs[count:]; count == 0 {
					return 0, io.EOF
				}
				return bytes, nil
			},
			run: func() error {
				return c.eachStored(t, claimed, whole.bucket, func() error {
					return visit(&records{count: len(c.keys), keys: c.keys, values: c.values})
				})
			},
		}
	})
}

// forget frees a set, and what was split out of its buckets.
func (w *Worker) forget(set *blocks.Set) {
	for id, spans := range w.refined {
		if id.first == set || id.last == set {
			for _, part := range spans {
				if part.sets[0] != id.first { // a bucket of one key stays where it is
					part.sets[0].Free()
				}
			}
			delete(w.refined, id)
		}
	}
	set.Free()
}
