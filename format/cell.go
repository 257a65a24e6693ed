package format

import (
	"math"
	"strconv"
	"time"

	"github.com/cleave/cleave/internal/number"
)

// AppendCell appends a cell as plain text, and nothing for a null. A float takes its shortest exact form.
// An instant is written as in RFC 3339 in UTC, or as a bare date if it is midnight there.
func AppendCell(dst []byte, cell Cell) []byte {
	switch cell.Kind {
	case TextCell, LiteralCell:
		return append(dst, cell.Text...)
	case DecimalCell:
		return number.AppendScaled(dst, cell.Int, int(cell.Scale))
	case FloatCell:
		return number.AppendFloat(dst, math.Float64frombits(uint64(cell.Int)))
	case InstantCell:
		layout := time.RFC3339Nano
		if cell.Int%(24*60*60) == 0 && cell.Scale == 0 {
			layout = time.DateOnly
		}
		return time.Unix(cell.Int, int64(cell.Scale)).UTC().AppendFormat(dst, layout)
	case BooleanCell:
		return strconv.AppendBool(dst, cell.Int != 0)
	}
	return dst
}
