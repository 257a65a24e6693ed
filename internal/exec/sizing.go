package exec

import (
	"github.com/cleave/cleave/internal/textscan"
	"github.com/cleave/cleave/internal/view"
)

// MaxParts is the most partitions that a data set may have.
const MaxParts = 100_000

// A sizing divides the memory limit. Nothing in it shapes a result.
//
// Half of the limit is the block store's, two fifths are shared out among the threads, and the rest,
// with the three tenths that the limit may be exceeded by, is for output buffers and the process itself.
// Where those would not cover the process, less than the limit is divided.
type sizing struct {
	threads   int
	store     int64
	perThread int64
	writer    int64 // for compressing or encoding one output
	broadcast int64 // the largest side of a join that is broadcast unasked

	piece         int   // the bytes of a task
	bucket        int64 // the cost of a bucket that sorts in cache
	maxBucket     int64 // a costlier one is split again
	maxLongBucket int64 // likewise, of long records, which are few to sort and dear to move
	maxBuckets    int
	maxRecord     int
}

// leastPerThread is the part of the limit that one more thread needs.
const leastPerThread = 24 << 20

// processMemory is what a process takes however little it does: its code, the Go runtime, and buffers for files.
const processMemory = 52 << 20

func newSizing(threads int, limit int64) sizing {
	memory := min(limit, max((limit*13/10-processMemory)*10/11, limit*3/8))
	threads = int(min(int64(threads), max(2, memory/leastPerThread)))
	perThread := memory * 2 / 5 / int64(threads)
	s := sizing{
		threads: threads, store: memory / 2, perThread: perThread,
		writer: memory / 6, broadcast: min(memory/4, 512<<20),
		piece:         int(min(1<<20, perThread/16)),
		bucket:        min(768<<10, perThread/16),
		maxBucket:     min(16<<20, perThread/3),
		maxLongBucket: min(128<<20, perThread/3),
		maxRecord:     textscan.LongestRow(limit),
	}
	// A spill writes about half of the store, and each bucket's share of that should be worth a read.
	s.maxBuckets = int(min(max(s.store/2/(16<<10), 16), 4096))
	return s
}

// sortOverhead is what sorting takes for each record, beside its bytes.
var sortOverhead = int64(2 * view.SizeOf[sortEntry]())

func sortCost(rows, bytes int64) int64 { return bytes + rows*sortOverhead }

// bucketsFor returns how many buckets records of some cost need. A negative cost is an unknown one.
func (s sizing) bucketsFor(cost int64) int {
	if cost < 0 {
		return min(s.maxBuckets, 1024)
	}
	// Small inputs get smaller buckets, to give every thread some.
	buckets := max(cost/s.bucket+1, min(cost/(16<<10), int64(4*s.threads)))
	return int(min(buckets, int64(s.maxBuckets)))
}

// pieceFor returns the bytes of a task that writes to some buckets, each of which should get a fair slice.
func (s sizing) pieceFor(buckets int) int {
	return int(max(int64(s.piece), min(int64(buckets)<<10, s.perThread/8)))
}

// keysPerBucket is how many keys are sampled for each bucket. With 12, few come out twice their share.
const keysPerBucket = 12

// sampleFor returns the size of a sample. The keys for each part make the predicted sizes worth showing.
func (s sizing) sampleFor(buckets, parts int) int {
	return int(min(int64(keysPerBucket*buckets+100*parts), max(s.perThread/512, 256), 1<<17))
}
