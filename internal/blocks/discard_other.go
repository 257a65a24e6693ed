//go:build !linux

package blocks

// discard leaves the space taken until the job ends.
func (f *spillFile) discard(offset, length int64) {}
