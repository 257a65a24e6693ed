package exec

import (
	"encoding/binary"

	"github.com/cleave/cleave/internal/hashtable"
	"github.com/cleave/cleave/internal/op"
	"github.com/cleave/cleave/internal/plan"
	"github.com/cleave/cleave/internal/slab"
	"github.com/cleave/cleave/internal/view"
)

// A joinTable is the broadcast side of a join, which all threads probe.
//
// Each record is an entry in one slab: the cursor of the next with its key, its length, and its payload.
// A cursor is an entry's offset. The records of a key are linked in input order.
type joinTable struct {
	side    int
	keys    hashtable.Table
	chains  []chain // by key
	entries []byte
	memory  []byte // of chains
}

type chain struct{ first, last uint64 }

const (
	entryHeader = 12
	cacheLine   = 64
)

// tableCost is about the memory that a table of some data takes while it is built.
func tableCost(data *Data) int64 { return data.bytes() + data.Rows*(entryHeader+16+48) }

// buildTables builds the tables of the stage's joins, in memory taken from the block store's.
func (s *stage) buildTables() (tables map[int]*joinTable, free func(), err error) {
	tables = map[int]*joinTable{}
	giveBack := func() {}
	free = func() {
		for _, table := range tables {
			table.free()
		}
		giveBack()
	}
	if len(s.work.Builds) == 0 {
		return tables, free, nil
	}
	var cost int64
	for _, build := range s.work.Builds {
		cost += tableCost(build.Data)
	}
	if giveBack, err = s.store.Lend(cost); err != nil {
		return nil, free, err
	}
	for id, build := range s.work.Builds {
		tables[id] = &joinTable{side: build.Side}
		if err := tables[id].build(s, build.Data); err != nil {
			return nil, free, err
		}
	}
	return tables, free, nil
}

func (j *joinTable) build(s *stage, data *Data) error {
	j.keys.Reserve(int(data.Rows))
	j.memory = slab.New(int(data.Rows) * view.SizeOf[chain]())
	j.chains = view.Slice[chain](j.memory)
	j.entries = slab.New(1 + int(data.bytes()+data.Rows*entryHeader))[:1] // cursor 0 is the end

	c := &cursor{store: s.store, window: 2 * s.piece, spans: data.spans(), at: -1}
	defer c.free()
	var unpacker unpacker
	var ids []uint32
	for c.seek(0, data.Rows); s.ctx.Err() == nil; {
		if more, err := c.next(); !more {
			return err
		}
		unpacker.unpack(data.Layout, c.keys, c.values)
		for i, key := range c.keys {
			c.keys[i] = data.Layout.unprefixed(key)
		}
		ids = resized(ids, len(c.keys))
		j.keys.Assign(c.keys, ids)
		for i, id := range ids {
			j.append(&j.chains[id], c.values[i])
		}
	}
	return s.ctx.Err()
}

func (j *joinTable) append(chain *chain, payload string) {
	cursor := uint64(len(j.entries))
	j.entries = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint64(j.entries, 0), uint32(len(payload)))
	j.entries = append(j.entries, payload...)
	if chain.first == 0 {
		chain.first = cursor
	} else {
		binary.LittleEndian.PutUint64(j.entries[chain.last:], cursor)
	}
	chain.last = cursor
}

func (j *joinTable) Value(cursor uint64) (value string, next uint64) {
	entry := j.entries[cursor:]
	return view.String(entry[entryHeader:][:binary.LittleEndian.Uint32(entry[8:])]), binary.LittleEndian.Uint64(entry)
}

func (j *joinTable) free() {
	j.keys.Free()
	slab.Free(j.entries)
	slab.Free(j.memory)
}

// newProbing returns the function that joins a thread's batches to a table.
func (t *thread) newProbing(node *plan.Node, table *joinTable, lend bool, emit op.Emit) op.Emit {
	key := node.Keys[1-table.side].NewEncoder(&t.task, true)
	probe := node.Join.NewProber(table.side, table, lend, emit)
	var ids []uint32
	var cursors []uint64
	var touched byte
	return func(batch op.Batch) error {
		keys, err := key(batch)
		if err != nil {
			return err
		}
		ids, cursors = resized(ids, batch.Len), resized(cursors, batch.Len)
		table.keys.Find(keys, ids)
		// These loops do nothing but load, so that their cache misses overlap.
		for i, id := range ids {
			if cursors[i] = 0; id != hashtable.Missing {
				cursors[i] = table.chains[id].first
			}
		}
		for _, cursor := range cursors {
			touched += table.entries[cursor] + table.entries[min(int(cursor)+cacheLine-1, len(table.entries)-1)]
		}
		return probe(batch, cursors)
	}
}
