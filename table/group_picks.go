package table

import (
	"bytes"
	"encoding/binary"

	"github.com/cleave/cleave/format"
	"github.com/cleave/cleave/internal/view"
)

// pickHeader is the room and the length that come before each pick.
const pickHeader = 8

// offer makes one row a group's pick, if it comes before the one that is held.
func (p *partials) offer(index int, offset *int64, row []format.Row, cells []format.Cell) error {
	rank := p.rank[:0]
	if encode := p.encoders[index]; encode != nil {
		if cell := &cells[0]; cell.Kind == format.NullCell || cell.Kind == format.TextCell && cell.Text == "" {
			return nil
		} else if err := encode(&p.order, row, cells); err != nil {
			return err
		}
		rank = append(rank, p.order.Take()[0]...)
	}
	// No order is a prefix of another, so the bytes of two picks compare as their orders and then their places.
	rank = binary.BigEndian.AppendUint64(rank, uint64(row[0].Place))
	p.rank = rank
	if *offset != 0 && bytes.Compare(rank, p.pickAt(*offset)) > 0 {
		return nil
	}
	p.scratch = appendPick(p.scratch[:0], rank, cells)
	if *offset == 0 || int(binary.LittleEndian.Uint32(p.picked[*offset:])) < len(p.scratch) {
		room := len(p.scratch) + len(p.scratch)/8
		*offset = int64(len(p.picked))
		p.picked = append(binary.LittleEndian.AppendUint32(p.picked, uint32(room)), make([]byte, 4+room)...)
	}
	binary.LittleEndian.PutUint32(p.picked[*offset+4:], uint32(len(p.scratch)))
	copy(p.picked[*offset+pickHeader:], p.scratch)
	return nil
}

func (p *partials) pickAt(offset int64) []byte {
	if offset == 0 {
		return nil
	}
	return p.picked[offset+pickHeader:][:binary.LittleEndian.Uint32(p.picked[offset+4:])]
}

// appendPick appends a rank, the cells, and the length of the rank.
func appendPick(dst, rank []byte, cells []format.Cell) []byte {
	dst = append(dst, rank...)
	for i := range cells {
		cell := &cells[i]
		dst = binary.AppendVarint(binary.AppendVarint(append(dst, byte(cell.Kind)), int64(cell.Scale)), cell.Int)
		dst = appendSized(dst, view.Bytes(cell.Text))
	}
	return binary.LittleEndian.AppendUint32(dst, uint32(len(rank)))
}

// decodePick sets cells that point into a pick, or nulls if that is empty.
func decodePick(pick []byte, cells []format.Cell) {
	if len(pick) == 0 {
		clear(cells)
		return
	}
	r := reader(pick[binary.LittleEndian.Uint32(pick[len(pick)-4:]):])
	for i := range cells {
		kind := format.CellKind(r[0])
		r = r[1:]
		cells[i] = format.Cell{Kind: kind, Scale: int32(r.signed()), Int: r.signed(), Text: view.String(r.sized())}
	}
}
