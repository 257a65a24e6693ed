package exactsum

import (
	"slices"

	"github.com/cleave/cleave/internal/slab"
)

// earlyGroups is how many sums stay in cache. Frequent keys appear early, so they are among them. A term
// of a later group would miss the cache, so those are noted, and added in bursts in which they share its lines.
const earlyGroups = 1 << 15

// Tallies are an integer sum for each of many groups, which are numbered from 0. The zero value is ready.
type Tallies struct {
	sums []int64 // zero beyond its length
	late []term
	// spilled has what sums held before they would have overflowed.
	spilled map[uint32]Int
	ones    []int64
}

type term struct {
	group uint32
	value int64
}

// Count adds 1 to each of some groups.
func (t *Tallies) Count(groups []uint32) {
	for len(t.ones) < len(groups) {
		t.ones = append(t.ones, 1)
	}
	t.Add(groups, t.ones)
}

// Add adds values[i] to groups[i]. There is at least one.
func (t *Tallies) Add(groups []uint32, values []int64) {
	if used := int(slices.Max(groups)) + 1; used > len(t.sums) {
		t.sums = slab.Roomy(t.sums, used-len(t.sums))[:used]
	}
	sums, values, n := t.sums, values[:len(groups)], len(t.late)
	late := slab.Roomy(t.late, len(groups))[:n+len(groups)]
	for i, group := range groups {
		early := (int64(group) - earlyGroups) >> 63 // all ones or zero, since a branch would be mispredicted
		late[n] = term{group, values[i]}
		n += int(early + 1)
		if value := values[i] & early; overflows(&sums[group%earlyGroups], value) {
			t.spill(group, value)
		}
	}
	if t.late = late[:n]; 2*n >= len(sums) {
		t.catchUp()
	}
}

// overflows adds a value to a sum, and reports whether that wrapped around.
func overflows(sum *int64, value int64) bool {
	old := *sum
	*sum = old + value
	return (*sum^old)&(*sum^value) < 0
}

// spill undoes the wrapping of a sum that a value was just added to.
func (t *Tallies) spill(group uint32, value int64) {
	if t.spilled == nil {
		t.spilled = map[uint32]Int{}
	}
	wide := t.spilled[group]
	wide.Add(t.sums[group] - value)
	t.spilled[group], t.sums[group] = wide, value
}

func (t *Tallies) catchUp() {
	for _, late := range t.late {
		if overflows(&t.sums[late.group], late.value) {
			t.spill(late.group, late.value)
		}
	}
	t.late = t.late[:0]
}

// Total returns a group's sum.
func (t *Tallies) Total(group uint32) (total Int) {
	if len(t.late) > 0 {
		t.catchUp()
	}
	if len(t.spilled) > 0 {
		total = t.spilled[group]
	}
	total.Add(t.sums[group])
	return total
}

// Size returns about the most bytes that the tallies take while they grow.
func (t *Tallies) Size() int64 { return int64(40*len(t.sums) + 64*len(t.spilled)) }

// Reset forgets all groups.
func (t *Tallies) Reset() {
	clear(t.sums)
	t.sums, t.late, t.spilled = t.sums[:0], t.late[:0], nil
}
