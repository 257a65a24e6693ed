package exec

import (
	"cmp"
	"encoding/binary"

	"golang.org/x/sync/errgroup"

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
	firsts  []uint64 // by key
	entries []byte
	memory  []byte // of firsts
}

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

// build numbers the keys while another goroutine copies the payloads, and then links the two.
func (j *joinTable) build(s *stage, data *Data) error {
	j.keys.Reserve(int(data.Rows))
	j.entries = slab.New(1 + int(data.bytes()+data.Rows*entryHeader))[:1] // cursor 0 is the end
	memory := slab.New(int(data.Rows) * view.SizeOf[uint32]())
	defer slab.Free(memory)
	ids := view.Slice[uint32](memory)

	var copying errgroup.Group
	copying.Go(func() error {
		var unpacker unpacker
		return s.readAll(data, func(c *cursor) {
			unpacker.unpack(data.Layout, c.keys, c.values)
			for _, payload := range c.values {
				j.entries = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint64(j.entries, 0), uint32(len(payload)))
				j.entries = append(j.entries, payload...)
			}
		})
	})
	err := s.readAll(data, func(c *cursor) {
		for i, key := range c.keys {
			c.keys[i] = data.Layout.unprefixed(key)
		}
		j.keys.Assign(c.keys, ids[c.row-int64(len(c.keys)):c.row])
	})
	if err = cmp.Or(copying.Wait(), err); err == nil {
		j.link(ids)
	}
	return err
}

func (s *stage) readAll(data *Data, visit func(*cursor)) (err error) {
	defer rescue(nil, &err)
	c := &cursor{store: s.store, window: 2 * s.piece, spans: data.spans(), at: -1}
	defer c.free()
	for c.seek(0, data.Rows); s.ctx.Err() == nil; visit(c) {
		if more, err := c.next(); !more {
			return err
		}
	}
	return s.ctx.Err()
}

// link chains the entries, given the key of each.
func (j *joinTable) link(ids []uint32) {
	j.memory = slab.New(2 * j.keys.Len() * view.SizeOf[uint64]())
	cursors := view.Slice[uint64](j.memory)
	j.firsts = cursors[:j.keys.Len()]
	lasts := cursors[j.keys.Len():] // which stay untouched for keys that do not repeat
	cursor, next := uint64(1), uint32(0)
	for _, id := range ids {
		if id == next {
			j.firsts[id], next = cursor, next+1
		} else {
			binary.LittleEndian.PutUint64(j.entries[cmp.Or(lasts[id], j.firsts[id]):], cursor)
			lasts[id] = cursor
		}
		cursor += entryHeader + uint64(binary.LittleEndian.Uint32(j.entries[cursor+8:]))
	}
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
	reach := min(len(table.entries)/max(table.keys.Len(), 1), cacheLine-1) // about the end of an entry
	return func(batch op.Batch) error {
		keys, err := key(batch)
		if err != nil {
			return err
		}
		ids, cursors = slab.Resized(ids, batch.Len), slab.Resized(cursors, batch.Len)
		table.keys.Find(keys, ids)
		// These loops do nothing but load, so that their cache misses overlap.
		for i, id := range ids {
			if cursors[i] = 0; id != hashtable.Missing {
				cursors[i] = table.firsts[id]
			}
		}
		for _, cursor := range cursors {
			touched += table.entries[cursor] + table.entries[min(int(cursor)+reach, len(table.entries)-1)]
		}
		return probe(batch, cursors)
	}
}
