package format

import (
	"context"
	"fmt"
	"slices"
)

// ResolveJoinKeys returns the keys of a join's two sides. Rows match when their order and spelling bytes
// are equal, which those of a null never are. The keys' Fields agree in all but their names and formats.
//
// Columns that have no type on either side match by spelling. Otherwise both take one type, which a spec
// on either side may declare, and match by value. It is an error if there is no such type.
func ResolveJoinKeys(ctx context.Context, left, right Table, leftSpecs, rightSpecs []KeySpec) (leftKey, rightKey *Key, err error) {
	if len(leftSpecs) == 0 || len(leftSpecs) != len(rightSpecs) {
		return nil, nil, fmt.Errorf("a join needs as many key columns on each side, and at least one: it has %d and %d",
			len(leftSpecs), len(rightSpecs))
	}
	leftSpecs, rightSpecs = slices.Clone(leftSpecs), slices.Clone(rightSpecs)
	for i := range leftSpecs {
		shareOptions(&leftSpecs[i], &rightSpecs[i])
		shareOptions(&rightSpecs[i], &leftSpecs[i])
	}
	lefts, err := draftFields(ctx, left, leftSpecs)
	if err != nil {
		return nil, nil, err
	}
	rights, err := draftFields(ctx, right, rightSpecs)
	if err != nil {
		return nil, nil, err
	}
	for i := range lefts {
		if err := agree(&lefts[i], &rights[i]); err != nil {
			return nil, nil, err
		}
	}
	if leftKey, err = finishKey(left, lefts); err != nil {
		return nil, nil, err
	}
	if rightKey, err = finishKey(right, rights); err != nil {
		return nil, nil, err
	}
	for i := range lefts {
		leftKey.fields[i].side, rightKey.fields[i].side = 'L', 'R'
	}
	return leftKey, rightKey, nil
}

func shareOptions(to, from *KeySpec) {
	if to.Type == "" {
		to.Type = from.Type
	}
	to.Descending = to.Descending || from.Descending
	to.NullsFirst = to.NullsFirst || from.NullsFirst
}

// agree gives both sides one type.
func agree(left, right *draft) error {
	if left.undeclared && right.undeclared {
		agreeOnSpelling(left, right)
		return nil
	}
	for _, pair := range [][2]*draft{{left, right}, {right, left}} {
		if d, typed := pair[0], pair[1]; d.undeclared {
			if d.Type != typed.Type && (d.empty || typed.Type == TextKey) {
				d.Type, d.Format, d.doubt = typed.Type, "", nil
			}
			d.undeclared, d.Inferred = false, false
		}
	}
	if left.Type != right.Type {
		return fmt.Errorf("the keys cannot match: %[1]s holds %[2]s on the left, and %[3]s holds %[4]s on the right; "+
			"declare one type for both, as in %[1]s:text or %[1]s:num", left.Name, holdings[left.Type], right.Name, holdings[right.Type])
	}
	// A format that one side declares settles the other's doubt.
	for _, pair := range [][2]*draft{{left, right}, {right, left}} {
		if d, other := pair[0], pair[1]; d.doubt != nil && !other.guessed && other.Format != "" {
			d.Format, d.doubt = other.Format, nil
		}
	}
	return nil
}

var holdings = map[string]string{TextKey: "text", NumberKey: "numbers", DateKey: "dates"}

// agreeOnSpelling picks an order for keys that match by their text, whichever it is.
func agreeOnSpelling(left, right *draft) {
	if left.empty {
		left.Type, left.Format = right.Type, right.Format
	} else if right.empty {
		right.Type, right.Format = left.Type, left.Format
	}
	same := left.Type == right.Type && left.Format == right.Format && left.doubt == nil && right.doubt == nil
	inferred := left.Inferred || right.Inferred || !same
	for _, d := range []*draft{left, right} {
		if d.Inferred = inferred; !same {
			d.Type, d.Format, d.doubt = TextKey, "", nil
		}
	}
}
