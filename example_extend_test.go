package cleave_test

import (
	"errors"
	"fmt"
	"net/netip"

	"github.com/cleave/cleave"
	"github.com/cleave/cleave/shards"
)

// This key orders IP addresses by value, where their text would put 192.0.2.10 before 192.0.2.9.
func ExampleCustomKey() {
	byAddress := cleave.CustomKey(cleave.KeyEncoding[string]{
		Fields: []shards.KeyField{{Name: "address", Type: "ip"}},
		NewEncoder: func() func(*cleave.KeyBuffer, []string) error {
			return func(keys *cleave.KeyBuffer, texts []string) error {
				for _, text := range texts {
					address, err := netip.ParseAddr(text)
					if err != nil {
						return err
					}
					bytes := address.As16()
					keys.Order = append(keys.Order, bytes[:]...)
					keys.End()
				}
				return nil
			}
		},
		Bound: func(cleave.Bound) ([]byte, error) { return nil, errors.ErrUnsupported },
		Show:  func(order string) []string { return []string{fmt.Sprintf("%x", order)} },
	})
	env := cleave.NewEnv()
	printRecords(env, cleave.FromSlice(env, []string{"192.0.2.10", "192.0.2.100", "192.0.2.9"}).Sort(byAddress))
	// Output: [192.0.2.9 192.0.2.10 192.0.2.100]
}

// dearFlags is an Aggregator, and its Partials: a byte for each group, which is 1 if it has a dear purchase.
type dearFlags struct{ flags []byte }

func (*dearFlags) NewPartials() cleave.Partials[Purchase] { return new(dearFlags) }
func (*dearFlags) NewMerger() cleave.Merger[bool]         { return new(dearMerger) }
func (d *dearFlags) Size() (bytes int64, pins bool)       { return int64(cap(d.flags)), false }
func (d *dearFlags) Reset()                               { d.flags = d.flags[:0] }

func (d *dearFlags) Add(batch []Purchase, groups []uint32, _ uint64) error {
	for i, group := range groups {
		for int(group) >= len(d.flags) {
			d.flags = append(d.flags, 0)
		}
		if batch[i].Cents > 400 {
			d.flags[group] = 1
		}
	}
	return nil
}

func (d *dearFlags) AppendState(dst []byte, group uint32) ([]byte, error) {
	return append(dst, d.flags[group]), nil
}

type dearMerger struct{ dear bool }

func (m *dearMerger) Merge(state string) error {
	m.dear = m.dear || state[0] == 1
	return nil
}

func (m *dearMerger) Result(string) (bool, error) {
	dear := m.dear
	m.dear = false
	return dear, nil
}

func ExampleAggregateBatches() {
	env := cleave.NewEnv()
	groups := cleave.FromSlice(env, purchases).PartitionByRange(byTown).GroupBy(byTown)
	printRecords(env, cleave.AggregateBatches(groups, new(dearFlags)))
	// Output: [true false true]
}
