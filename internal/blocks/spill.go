package blocks

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"slices"

	"github.com/cleave/cleave/internal/fault"
	"github.com/cleave/cleave/storage"
)

// largestSpill keeps the threads that wait for a spill from waiting long.
const largestSpill = 256 << 20

// spillSome writes the longest stretch of neighbouring resident runs to disk, up to half of the budget.
func (s *Set) spillSome() (spilled bool, err error) {
	runs := s.takeForSpill(min(s.store.Budget()/2, largestSpill))
	if len(runs) == 0 {
		return false, nil
	}
	stored, err := s.store.spill(runs, s.bucketed)

	s.lock()
	defer s.unlock()
	defer s.spilled.Broadcast()
	s.spilling.Add(-1)
	if err != nil {
		return false, err
	}
	s.store.release(runs...)
	if s.bucketed {
		at := slices.Index(s.Runs, runs[0])
		s.Runs = slices.Replace(s.Runs, at, at+len(runs), stored...)
		return true, nil
	}
	for i, run := range runs {
		*run = *stored[i]
	}
	return true, nil
}

func (s *Set) takeForSpill(limit int64) []*Run {
	s.lock()
	defer s.unlock()
	var best []*Run
	var bestBytes, bytes int64
	start := 0
	for i, run := range s.Runs {
		if run.block.region == nil || run.spilling {
			start, bytes = i+1, 0
			continue
		}
		if s.bucketed && i > start && !s.follows(s.Runs[i-1], run) {
			start, bytes = i, 0
		}
		if bytes += int64(run.size()); bytes > bestBytes {
			best, bestBytes = s.Runs[start:i+1], bytes
		}
		if bytes >= limit {
			break
		}
	}
	for _, run := range best {
		run.spilling = true
	}
	if len(best) > 0 {
		s.spilling.Add(1)
		s.resident.Add(-bestBytes)
	}
	return slices.Clone(best)
}

func (s *Store) spill(runs []*Run, merge bool) ([]*Run, error) {
	file, err := s.takeFile()
	var stored []*Run
	if err == nil {
		defer s.returnFile(file)
		before, groups := file.size, [][]*Run{runs}
		if !merge {
			groups = slices.Collect(slices.Chunk(runs, 1))
		}
		stored, err = s.WriteRuns(file, before, groups)
		s.spilled.Add(file.size - before)
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err // the file has no name that would help
	}
	if err != nil {
		return nil, fmt.Errorf("spilling to %s: %w", s.folder(), err)
	}
	for _, run := range stored {
		run.file = file
	}
	return stored, nil
}

// WriteRuns writes groups of runs to w, whose next byte is at offset, and returns the one run that each
// group has become there, with each bucket's bytes in the order of its members.
func (s *Store) WriteRuns(w io.Writer, offset int64, groups [][]*Run) ([]*Run, error) {
	out := bufio.NewWriterSize(w, int(min(256<<10, s.Budget()/8)))
	stored := make([]*Run, len(groups))
	for i, group := range groups {
		run, err := s.writeMerged(out, group)
		if err != nil {
			return nil, err
		}
		run.Offset, offset, stored[i] = offset, offset+int64(run.size()), run
	}
	return stored, out.Flush()
}

func (s *Store) writeMerged(out *bufio.Writer, runs []*Run) (*Run, error) {
	buckets := len(runs[0].Ends)
	merged := &Run{
		Ends: make([]int64, buckets), Sums: make([]uint32, buckets),
		firstTask: runs[0].firstTask, lastTask: runs[len(runs)-1].lastTask,
	}
	var end int64
	for bucket := range buckets {
		for _, run := range runs {
			for in := s.Open(run, bucket); in.Len() > 0; {
				if out.Available() == 0 {
					if err := out.Flush(); err != nil {
						return nil, err
					}
				}
				piece := out.AvailableBuffer()[:min(in.Len(), out.Available())]
				if err := in.ReadFull(piece); err != nil {
					return nil, err
				}
				merged.Sums[bucket] = crc32.Update(merged.Sums[bucket], castagnoli(), piece)
				if _, err := out.Write(piece); err != nil {
					return nil, err
				}
				end += int64(len(piece))
			}
		}
		merged.Ends[bucket] = end
	}
	return merged, nil
}

func (s *Store) folder() string { return cmp.Or(s.dir, os.TempDir()) }

// takeFile returns a file for one thread to append to, so that spills do not wait for each other.
func (s *Store) takeFile() (*spillFile, error) {
	s.mu.Lock()
	if last := len(s.idle) - 1; last >= 0 {
		defer s.mu.Unlock()
		file := s.idle[last]
		s.idle = s.idle[:last]
		return file, nil
	}
	s.mu.Unlock()
	opened, err := storage.TempFile(s.dir)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.files = append(s.files, &spillFile{File: opened})
	return s.files[len(s.files)-1], nil
}

func (s *Store) returnFile(file *spillFile) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.idle = append(s.idle, file)
}

// A spillFile has no name, so it vanishes with the process.
type spillFile struct {
	*os.File
	size int64
}

func (f *spillFile) Write(p []byte) (int, error) {
	if err := fault.Check(fault.Write); err != nil {
		return 0, err
	}
	n, err := f.WriteAt(p, f.size)
	f.size += int64(n)
	return n, err
}

func (f *spillFile) readAt(p []byte, offset int64) error {
	if err := fault.Check(fault.Read); err != nil {
		return err
	}
	_, err := f.ReadAt(p, offset)
	return err
}
