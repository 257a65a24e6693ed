package disk

// Copying into the page cache and writing it back costs three times the CPU of handing the disk an aligned
// block, and leaves the waiting to the final sync. So a large file goes past the cache, in blocks that are
// written while the next is filled. The cache takes the start of every file, which is all of a small one,
// the unaligned end, and whatever is written while other files hold all the blocks.
//
// A disk may have a large cache of its own, as virtual ones do. While it has time to spare it is told to
// empty that, so that the final sync has little left to wait for.

import (
	"bytes"
	"cmp"
	"errors"
	"os"
	"sync"
	"syscall"

	"golang.org/x/sync/errgroup"

	"github.com/cleave/cleave/internal/fault"
	"github.com/cleave/cleave/internal/slab"
)

const (
	blockSize  = 2 << 20
	blockCount = 4        // for the whole process
	alignment  = 64 << 10 // a multiple of every page and sector size
	cachedStep = 256 << 10
	syncStep   = 8 << 20

	// From this many files on, one sync of their file system beats a sync of each.
	manyFiles = 256
)

var freeBlocks = sync.OnceValue(func() chan []byte {
	memory, blocks := slab.New(blockCount*blockSize), make(chan []byte, blockCount)
	for i := range blockCount {
		blocks <- memory[i*blockSize : i*blockSize : (i+1)*blockSize]
	}
	return blocks
})

// A Writer fills a new, empty file from its start. One goroutine at a time may use it, and must end with
// Flush, Finish or Discard. The failure of a write may be reported by a later call.
type Writer struct {
	file    *os.File
	direct  *os.File // the same file, past the cache; nil until it is large, or where that is unsafe
	offset  int64    // of block
	block   []byte   // being filled, if not nil
	done    chan error
	running int
	err     error

	syncing chan error // of the last early sync, if nobody has asked for its outcome
	synced  int64      // the offset at which that began
}

// NewWriter writes to f, which stays the caller's to close.
func NewWriter(f *os.File) *Writer { return &Writer{file: f} }

// Write does not keep p.
func (w *Writer) Write(p []byte) (int, error) {
	written := 0
	for written < len(p) && w.err == nil {
		rest := p[written:]
		if w.block == nil && w.offset > 0 && w.offset%cachedStep == 0 {
			w.takeBlock()
		}
		if w.block != nil {
			rest = rest[:min(len(rest), blockSize-len(w.block))]
			if w.block = append(w.block, rest...); len(w.block) == blockSize {
				w.submit()
			}
		} else {
			if w.direct != nil || w.offset < cachedStep {
				rest = rest[:min(int64(len(rest)), cachedStep-w.offset%cachedStep)]
			}
			w.writeCached(rest)
		}
		written += len(rest)
	}
	if w.err != nil {
		return 0, w.err
	}
	return written, nil
}

// takeBlock waits only for this writer's own blocks: another writer may keep its block for any time.
func (w *Writer) takeBlock() {
	if w.direct == nil && w.offset == cachedStep {
		w.direct, w.done = openDirect(w.file), make(chan error, blockCount)
	}
	for w.direct != nil {
		w.await(blockCount - 1)
		select {
		case w.block = <-freeBlocks():
			return
		default:
		}
		if w.running == 0 {
			return
		}
		w.await(w.running - 1)
	}
}

func (w *Writer) submit() {
	block, offset := w.block, w.offset
	w.block, w.offset = nil, offset+int64(len(block))
	if diskIsIdle := len(w.done) == w.running; diskIsIdle && offset-w.synced >= syncStep && (w.syncing == nil || len(w.syncing) > 0) {
		w.syncEarly(offset)
	}
	w.running++
	go func() {
		err := writeAt(w.direct, block, offset)
		if errors.Is(err, syscall.EINVAL) { // The file system takes back its offer.
			err = writeAt(w.file, block, offset)
		}
		freeBlocks() <- block[:0]
		w.done <- err
	}()
}

func (w *Writer) syncEarly(offset int64) {
	w.awaitSync()
	outcome := make(chan error, 1)
	w.syncing, w.synced = outcome, offset
	go func() { outcome <- Sync(w.file) }()
}

// awaitSync keeps an early sync's error, which the system would not report again.
func (w *Writer) awaitSync() {
	if w.syncing != nil {
		w.err, w.syncing = cmp.Or(w.err, <-w.syncing), nil
	}
}

// await waits until at most limit blocks are being written.
func (w *Writer) await(limit int) {
	for ; w.running > limit; w.running-- {
		w.err = cmp.Or(w.err, <-w.done)
	}
}

func (w *Writer) writeCached(p []byte) {
	if w.err == nil && len(p) > 0 {
		w.err = writeAt(w.file, p, w.offset)
		w.offset += int64(len(p))
	}
}

func writeAt(f *os.File, p []byte, offset int64) error {
	if err := fault.Check(fault.Write); err != nil {
		return err
	}
	_, err := f.WriteAt(p, offset)
	return err
}

// Flush ends the writing, and leaves it to the caller to sync the file.
func (w *Writer) Flush() error {
	aligned := len(w.block) &^ (alignment - 1)
	end := bytes.Clone(w.block[aligned:])
	if aligned > 0 && w.err == nil {
		w.block = w.block[:aligned]
		w.submit()
	}
	w.Discard()
	w.writeCached(end)
	return w.err
}

// Finish ends the writing and makes the file durable.
func (w *Writer) Finish() error {
	if err := w.Flush(); err != nil {
		return err
	}
	return Sync(w.file)
}

// Discard ends the writing, and may leave out what was written last.
func (w *Writer) Discard() {
	if w.block != nil {
		freeBlocks() <- w.block[:0]
		w.block = nil
	}
	w.await(0)
	w.awaitSync()
	if w.direct != nil {
		w.direct.Close()
		w.direct = nil
	}
}

// SyncFiles makes closed files of one folder durable, at less cost than a Finish for each.
func SyncFiles(paths []string) error {
	if len(paths) >= manyFiles {
		if err := syncPath(paths[0], syncFileSystem); !errors.Is(err, errors.ErrUnsupported) {
			return err
		}
	}
	var group errgroup.Group
	group.SetLimit(8)
	for _, path := range paths {
		group.Go(func() error { return syncPath(path, (*os.File).Sync) })
	}
	return group.Wait()
}

func syncPath(path string, sync func(*os.File) error) error {
	if err := fault.Check(fault.Sync); err != nil {
		return err
	}
	f, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer f.Close()
	return sync(f)
}
