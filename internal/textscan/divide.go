package textscan

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/cleave/cleave/internal/view"
	"github.com/cleave/cleave/source"
)

// A survey is what reading a stretch does.
type survey struct {
	Lines    int64
	Outcomes []outcome // for each state on entry; none if the file cannot be cut
}

type outcome struct {
	RowStart int64 // the file offset just past the stretch's first row end, or -1
	Lines    int64 // in the stretch before RowStart
	State    State // on exit
}

// Divide implements [source.Divider]. A pipe, a compressed file and a file with a checksum stay whole.
func (t *Text[T]) Divide(split source.Split, size int64) []source.Split {
	end := splitEnd(split)
	if !hasRanges(split.File) || size <= 0 || end-split.Offset <= size {
		return []source.Split{split}
	}
	var stretches []source.Split
	for ; split.Offset < end; split.Offset += size {
		split.Length = min(size, end-split.Offset)
		split.Bytes = split.Length
		stretches = append(stretches, split)
	}
	return stretches
}

// Survey implements [source.Divider]. It reads nothing of a file that Divide left whole.
func (t *Text[T]) Survey(ctx context.Context, stretch source.Split, options source.Options) ([]byte, error) {
	if isWhole(stretch) {
		return json.Marshal(survey{})
	}
	s := t.newScan(ctx, nil, options)
	var buffer []byte
	f, err := s.openRanges(stretch, &buffer)
	if errors.Is(err, errStreamOnly) {
		return json.Marshal(survey{})
	} else if err != nil {
		return nil, err
	}
	result := survey{Outcomes: make([]outcome, f.framer.States())}
	for state := range result.Outcomes {
		result.Outcomes[state] = outcome{RowStart: -1, State: State(state)}
	}
	// The stretch may begin, or lie wholly, in what comes before the file's first row.
	for offset := stretch.Offset; offset < f.end && err == nil; offset += int64(len(buffer)) {
		size := int(min(int64(s.options.PieceBytes), f.end-offset))
		buffer = reserve(buffer, size)[:size]
		if _, err = f.random.ReadAt(buffer, offset); err == nil {
			result.pass(f.framer, view.String(buffer), offset, int(min(max(f.offset-offset, 0), int64(size))))
		}
	}
	if err = errors.Join(err, f.release()); err != nil {
		return nil, err
	}
	return json.Marshal(result)
}

// pass moves every outcome over text, which lies at offset and has no rows in its first skip bytes.
func (s *survey) pass(framer Framer, text string, offset int64, skip int) {
	lastStart, lastState := -1, State(0) // most states meet at the first row end
	for i := range s.Outcomes {
		o := &s.Outcomes[i]
		length, after := framer.First(o.State, text[skip:])
		if o.State = after; length < 0 {
			continue
		}
		start := skip + length
		if o.RowStart < 0 {
			o.RowStart, o.Lines = offset+int64(start), s.Lines+countLines(text[:start])
		}
		if start != lastStart {
			lastStart = start
			_, lastState = framer.Last(text[start:])
		}
		o.State = lastState
	}
	s.Lines += countLines(text)
}

// Align implements [source.Divider]. A stretch in which no row ends joins the split before it.
func (t *Text[T]) Align(stretches []source.Split, surveys [][]byte) ([]source.Split, error) {
	if len(stretches) != len(surveys) {
		return nil, fmt.Errorf("there are %d surveys for %d stretches", len(surveys), len(stretches))
	}
	var splits []source.Split
	var state State
	var line int64
	for i, stretch := range stretches {
		var s survey
		if err := json.Unmarshal(surveys[i], &s); err != nil {
			return nil, fmt.Errorf("a survey of %s is damaged: %w", stretch.File.Name(), err)
		}
		continues := i > 0 && stretches[i-1].FileIndex == stretch.FileIndex && splitEnd(stretches[i-1]) == stretch.Offset
		if !continues {
			splits, state, line = append(splits, stretch), 0, stretch.Line
		}
		last := &splits[len(splits)-1]
		if len(s.Outcomes) == 0 {
			last.Length, last.Bytes = -1, stretch.File.Size
			continue
		} else if int(state) >= len(s.Outcomes) {
			return nil, fmt.Errorf("the surveys of %s disagree", stretch.File.Name())
		}
		o, end := s.Outcomes[state], splitEnd(stretch)
		if continues && o.RowStart >= 0 && o.RowStart < stretch.File.Size {
			setEnd(last, o.RowStart)
			stretch.Offset, stretch.Line = o.RowStart, line+o.Lines
			splits = append(splits, stretch)
			last = &splits[len(splits)-1]
		}
		setEnd(last, end)
		state, line = o.State, line+s.Lines
	}
	return splits, nil
}

func setEnd(split *source.Split, end int64) {
	split.Length = end - split.Offset
	split.Bytes = split.Length
}
