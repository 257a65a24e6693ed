package exactsum

import (
	"slices"

	"github.com/cleave/cleave/internal/slab"
)

// earlyGroups is how many sums stay in cache. Frequent keys appear early, so they are among them. A term
// of a later group would miss the cache, so those are noted, and added in bursts in which they share its lines.
const earlyGroups = 1 << 15

// Tallies are an integer sum for each of many groups, which are numbered from 0 as they first appear.
// The zero value is ready.
type Tallies struct {
	sums    []int64 // zero beyond its length
	late    []term
	counted []uint32 // late terms of 1
	// spilled has what sums held before they would have overflowed.
	spilled map[uint32]Int
}

type term struct {
	group uint32
	value int64
}

// Count adds 1 to each of some groups. It is quicker than Add, and must not be mixed with it.
func (t *Tallies) Count(groups []uint32) {
	sums, last, n := t.room(len(groups)), uint32(0), len(t.counted)
	counted := slab.Roomy(t.counted, len(groups))[:n+len(groups)]
	for _, group := range groups {
		early := isEarly(group)
		counted[n], last = group, max(last, group)
		n += int(early + 1)
		sums[group%earlyGroups] -= early
	}
	if t.sums, t.counted = sums[:max(len(t.sums), int(last)+1)], counted[:n]; n >= len(t.sums) {
		t.catchUp()
	}
}

// isEarly returns all ones or zero, since a branch would be mispredicted.
func isEarly(group uint32) int64 { return (int64(group) - earlyGroups) >> 63 }

// room returns the sums, and those of as many new groups as there can be.
func (t *Tallies) room(groups int) []int64 { return slab.Roomy(t.sums, groups)[:len(t.sums)+groups] }

// Add adds values[i] to groups[i]. There is at least one.
func (t *Tallies) Add(groups []uint32, values []int64) {
	t.sums = t.room(len(groups))[:max(len(t.sums), int(slices.Max(groups))+1)]
	sums, values, n := t.sums, values[:len(groups)], len(t.late)
	late := slab.Roomy(t.late, len(groups))[:n+len(groups)]
	for i, group := range groups {
		early := isEarly(group)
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
	for _, group := range t.counted {
		t.sums[group]++
	}
	t.late, t.counted = t.late[:0], t.counted[:0]
}

// Total returns a group's sum.
func (t *Tallies) Total(group uint32) (total Int) {
	if len(t.late)+len(t.counted) > 0 {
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
	t.sums, t.late, t.counted, t.spilled = t.sums[:0], t.late[:0], t.counted[:0], nil
}
