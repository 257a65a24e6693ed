// Package exactsum has sums that do not depend on the order or grouping of their terms.
//
// Its types hold no pointers, and their zero value is 0. Each takes up to 2^62 terms.
package exactsum

import "math/bits"

// An Int is a sum of integers in 128 bits, so only its final value can be out of range.
type Int struct {
	lo, hi uint64 // two's complement
}

// Add adds v.
func (s *Int) Add(v int64) { s.add(uint64(v), uint64(v>>63), 0) }

// AddUint adds v.
func (s *Int) AddUint(v uint64) { s.add(v, 0, 0) }

// Merge adds the terms of other.
func (s *Int) Merge(other *Int) { s.add(other.lo, other.hi, 0) }

func (s *Int) add(lo, hi, carry uint64) {
	s.lo, carry = bits.Add64(s.lo, lo, carry)
	s.hi, _ = bits.Add64(s.hi, hi, carry)
}

// Int64 returns the sum, and whether it fits.
func (s *Int) Int64() (v int64, ok bool) { return int64(s.lo), s.hi == signOf(s.lo) }

// Uint64 returns the sum, and whether it fits.
func (s *Int) Uint64() (v uint64, ok bool) { return s.lo, s.hi == 0 }

// signOf returns all ones if the top bit of w is set, and otherwise 0.
func signOf(w uint64) uint64 { return uint64(int64(w) >> 63) }
