package csv

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"

	"github.com/cleave/cleave/format"
	"github.com/cleave/cleave/internal/textscan"
	"github.com/cleave/cleave/internal/view"
)

func (t *table) newDecoder() textscan.Decoder[format.Row] {
	var rewriter rewriter
	return func(block textscan.Block, out *textscan.Batch[format.Row]) (err error) {
		rows := t.rowsOf(block)
		for more := true; more; {
			room := out.Room()
			count := rows.take(room)
			for i := 0; i < count && rows.order != nil; i++ {
				if room[i].Data, err = rewriter.rewrite(room[i].Data, rows.layout, t.dialect, len(block.Text)); err != nil {
					return fmt.Errorf("%s, line %d: %w", block.File.Name(), room[i].Place.Line(), err)
				}
			}
			if more, err = count == len(room), out.Filled(count); err != nil {
				return err
			}
		}
		return rows.err(block)
	}
}

// checkedRows are the rows of a block that are not blank, up to the first that does not fit the table.
type checkedRows struct {
	walker
	*layout
	table     *table
	width     int
	fileIndex int
	failed    bool
	misfit    string // the row that failed
}

func (t *table) rowsOf(block textscan.Block) checkedRows {
	l := block.Framer.(*layout)
	return checkedRows{walker: l.walk(block.Text, block.Line), layout: l, table: t, width: len(t.columns), fileIndex: block.FileIndex}
}

// take sets rows to the next ones, and returns their count. It is short only at the end, or at a row that fails.
func (r *checkedRows) take(rows []format.Row) (count int) {
	for !r.failed {
		if !r.dense {
			count += r.takePlain(rows[count:])
		}
		if count == len(rows) || !r.more() {
			break
		}
		if row := r.next(); r.walker.isBlank(row) && !r.table.exact {
			continue
		} else if r.fields != r.width {
			r.failed, r.misfit = true, row
		} else {
			rows[count].Place, rows[count].Data = format.PlaceOf(r.fileIndex, r.line), row
			count++
		}
	}
	return count
}

// takePlain is take for as many rows as are usual: whole, without quotes, and starting with a value.
func (r *checkedRows) takePlain(rows []format.Row) (count int) {
	rest, place := view.Bytes(r.text[min(r.offset, r.quote):r.quote]), format.PlaceOf(r.fileIndex, r.nextLine)
	for ; count < len(rows); count++ {
		end := bytes.IndexByte(rest, '\n')
		if end <= 0 || rest[0] <= ' ' || rest[0] == r.walker.delimiter || bytes.Count(rest[:end], view.Bytes(r.separator)) != r.width-1 {
			break
		}
		row := rest[:end]
		if row[end-1] == '\r' {
			row = row[:end-1]
		}
		rows[count].Place, rows[count].Data = place+format.Place(count), view.String(row)
		rest, r.offset = rest[end+1:], r.offset+end+1
	}
	r.nextLine += int64(count)
	return count
}

// err says why take gave up before the end of the block, if it did.
func (r *checkedRows) err(block textscan.Block) error {
	if !r.failed {
		return nil
	} else if r.fields == unclosed {
		return unclosedError(block.File.Name(), r.line)
	}
	model, advice := "the header", "correct or remove it"
	if !r.table.headed {
		model = "the first row"
	}
	if r.fields > r.width && r.walker.quotes {
		advice = "put quotes around a field that holds " + strconv.QuoteRune(rune(r.walker.delimiter))
		if strings.Contains(r.misfit, r.separator+` "`) {
			advice = "a quote opens a field only right after the delimiter, so remove the space before it"
		}
	}
	if r.line <= mostTitleRows || r.width == 1 {
		advice += ", or pass --delimiter or --skip if " + model + " is misread"
	}
	return fmt.Errorf("%s, line %d: the row has %s, but %s has %d; %s", block.File.Name(), r.line, countFields(r.fields), model, r.width, advice)
}

func countFields(count int) string {
	if count == 1 {
		return "1 field"
	}
	return fmt.Sprintf("%d fields", count)
}

// A rewriter gives rows the table's column order and delimiter. What it returns stays valid for good.
type rewriter struct {
	bounds      bounds
	row, buffer []byte
	arena       []byte
}

func (r *rewriter) rewrite(row string, from *layout, to dialect, blockSize int) (_ string, err error) {
	const arenaSize = 64 << 10
	if r.bounds == nil {
		r.bounds = newBounds(len(from.order))
	}
	from.split(row, r.bounds)
	r.row = r.row[:0]
	for i, index := range from.order {
		if i > 0 {
			r.row = append(r.row, to.delimiter)
		}
		if r.row, err = to.appendField(r.row, r.bounds.field(row, index), from.dialect, &r.buffer); err != nil {
			return "", err
		}
	}
	r.row = to.guardBlank(r.row, 0)
	if len(r.row) > cap(r.arena)-len(r.arena) {
		r.arena = make([]byte, 0, max(len(r.row), min(blockSize, arenaSize)))
	}
	r.arena = append(r.arena, r.row...)
	return view.String(r.arena[len(r.arena)-len(r.row):]), nil
}
