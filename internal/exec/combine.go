package exec

import (
	"errors"

	"github.com/cleave/cleave/internal/exactsum"
	"github.com/cleave/cleave/internal/hashtable"
	"github.com/cleave/cleave/internal/op"
	"github.com/cleave/cleave/internal/plan"
	"github.com/cleave/cleave/internal/slab"
	"github.com/cleave/cleave/internal/view"
	"github.com/cleave/cleave/source"
)

// A combining is one thread's hash combiner. It keeps a partial result for each key that it has seen,
// across tasks, and emits them when its memory is full and when the thread ends.
type combining struct {
	thread   *thread
	emit     op.Emit
	key      op.Encoder
	weigh    op.Weigher
	table    hashtable.Table
	partials op.Combiner
	weighted bool
	weights  exactsum.Tallies

	rows     int64 // since the last flush
	farHits  int64 // of them, those whose keys a table that fits in cache would have forgotten
	consumed int64 // the thread's, at the last flush
	// maxGroups keeps the table in cache while keys hardly repeat, since a large one would only cost time.
	maxGroups, nextTrial int
	keyBytes             int // in the table, about
	// bypass is how many more bytes of keys go past the table, because not even near keys repeated.
	bypass int

	groups     []uint32
	rowWeights []int64
	out        records
	states     []byte
}

const (
	trialGroups  = 1 << 15 // the table is judged at this size, and whenever it has doubled
	cachedGroups = 1 << 13
	// Long keys are judged sooner: once they take trialBytes in all.
	trialBytes, longKey = 1 << 20, 1 << 10
	// bypassFactor is how much goes past the table for each byte of a trial that found no repeats.
	bypassFactor = 16
	// With more keys than this, evenly spread, sorting them is cheaper than a table.
	hopelessKeys = 4 << 20
)

func (t *thread) newCombining(node *plan.Node, emit op.Emit) op.Emit {
	c := &combining{
		thread: t, emit: emit, weighted: t.work.Layout.Weighted, maxGroups: 1 << 30, nextTrial: trialGroups,
	}
	c.partials, c.key = node.NewCombiner(&t.task)
	channel := t.channels[t.work.Channel]
	if c.weighted && channel.Ranges.NewWeigher != nil {
		c.weigh = channel.Ranges.NewWeigher()
	}
	flush := func() (err error) {
		defer rescue(node, &err)
		return c.flush()
	}
	if channel.Ship == plan.Forward && t.receivers[channel.ID].Kind == plan.Aggregate {
		t.onEndSegment(flush)
	} else {
		t.onDrain(flush)
	}
	t.onClose(c.table.Free)
	t.onClose(c.partials.Free)
	return c.add
}

func (c *combining) add(batch op.Batch) error {
	keys, err := c.key(batch)
	if err != nil {
		return err
	}
	keyBytes := 0
	for _, key := range keys {
		keyBytes += len(key) + 1
	}
	if c.isFull(len(keys), keyBytes) {
		if err := c.flush(); err != nil {
			return err
		}
	}
	c.groups = slab.Resized(c.groups, batch.Len)
	if c.bypass > 0 {
		c.bypass -= keyBytes
		return c.passOn(batch, keys)
	}
	c.keyBytes += keyBytes
	if keyBytes == len(keys) { // all are empty, as in GroupAll
		c.table.Assign(keys[:1], c.groups)
		for i := range c.groups {
			c.groups[i] = c.groups[0]
		}
	} else {
		c.table.Assign(keys, c.groups)
	}
	c.rows += int64(batch.Len)
	if far := int64(c.table.Len() - cachedGroups); far > 0 && c.farHits < c.enoughFarHits() {
		for _, group := range c.groups {
			c.farHits += (int64(group) - far) >> 63 & 1
		}
	}
	return c.addToGroups(batch)
}

// passOn makes each record a group of its own.
func (c *combining) passOn(batch op.Batch, keys []string) error {
	for i := range c.groups {
		c.groups[i] = uint32(i)
	}
	if err := c.addToGroups(batch); err != nil {
		return err
	}
	return c.emitGroups(len(keys), func(group uint32) string { return keys[group] })
}

func (c *combining) addToGroups(batch op.Batch) error {
	if c.weighted {
		if err := c.addWeights(batch); err != nil {
			return err
		}
	}
	return c.partials.Add(batch, c.groups, c.thread.task.Position)
}

func (c *combining) isFull(keys, keyBytes int) bool {
	groups := c.table.Len()
	if groups >= c.nextTrial {
		if c.farHits < c.enoughFarHits() {
			c.maxGroups = cachedGroups
		}
		c.nextTrial, c.farHits = 2*c.nextTrial, 0
	}
	if c.keyBytes >= trialBytes && c.keyBytes >= longKey*groups && c.rows > 1 && c.barelyCombines() {
		return true
	}
	size, pins := c.partials.Size()
	size += int64(c.table.SizeAfter(keys, keyBytes)) + c.weights.Size()
	if pins {
		size += 2 * (c.thread.consumed - c.consumed) // the collector lets the heap double
	}
	return groups > 0 && (groups >= c.maxGroups || size > c.thread.sizing.perThread*2/3)
}

// enoughFarHits is about how often keys repeat while the table doubles to its next trial, if there are
// only just few enough of them, by the birthday problem.
func (c *combining) enoughFarHits() int64 {
	groups := int64(c.nextTrial)
	return min(groups*groups/hopelessKeys/4, groups/8)
}

func (c *combining) barelyCombines() bool { return 8*c.rows < 9*int64(c.table.Len()) }

func (c *combining) addWeights(batch op.Batch) error {
	if c.weigh == nil {
		c.weights.Count(c.groups)
		return nil
	}
	c.rowWeights = slab.Resized(c.rowWeights, batch.Len)
	if err := weigh(c.weigh, batch, c.rowWeights); err != nil {
		return err
	}
	c.weights.Add(c.groups, c.rowWeights)
	return nil
}

// flush emits the partial results in the order in which their keys first appeared.
func (c *combining) flush() error {
	groups := c.table.Len()
	if err := c.emitGroups(groups, c.table.Key); err != nil {
		return err
	}
	if 32*c.rows < 33*int64(groups) {
		c.bypass = bypassFactor * c.keyBytes
	} else if groups >= c.maxGroups && groups < trialGroups && !c.barelyCombines() {
		c.maxGroups = 1 << 30 // keys repeat again
	}
	if groups > 8*c.maxGroups {
		c.table.Free()
	}
	c.table.Reset()
	c.rows, c.keyBytes, c.consumed = 0, 0, c.thread.consumed
	c.nextTrial, c.farHits = trialGroups, 0
	return nil
}

// emitGroups emits all partial results, and forgets them.
func (c *combining) emitGroups(groups int, keyOf func(group uint32) string) error {
	for first := 0; first < groups; first += c.out.count {
		if err := c.emitFrom(first, min(groups-first, source.BatchSize), keyOf); err != nil {
			return err
		}
	}
	c.partials.Reset()
	c.weights.Reset()
	return nil
}

func (c *combining) emitFrom(first, limit int, keyOf func(uint32) string) (err error) {
	out := &c.out
	out.keys, out.values, c.states = out.keys[:0], out.values[:0], c.states[:0]
	for group := uint32(first); len(out.keys) < limit && len(c.states) < c.thread.piece; group++ {
		start := len(c.states)
		if c.states, err = c.partials.AppendState(c.states, group); err != nil {
			return err
		}
		out.keys, out.values = append(out.keys, keyOf(group)), append(out.values, view.String(c.states[start:]))
	}
	if out.count = len(out.keys); c.weighted {
		out.weights = slab.Resized(out.weights, out.count)
		for i := range out.weights {
			var fits bool
			total := c.weights.Total(uint32(first + i))
			if out.weights[i], fits = total.Int64(); !fits {
				return errors.New("the weights of one key add up to more than 63 bits hold")
			}
		}
	}
	return c.emit(op.Batch{Records: out, Len: out.count})
}
