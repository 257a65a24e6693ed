package jsonl

import (
	"fmt"
	"strings"

	"github.com/cleave/cleave/internal/textscan"
	"github.com/cleave/cleave/storage"
)

const (
	byteOrderMark = "\uFEFF"
	// A first line this long that opens an array of objects is taken for a whole document.
	longestArrayRow = 1 << 20
	convertArray    = "convert it with jq -c '.[]'"
)

// begin passes over a byte order mark, and refuses a file that is one array on one line.
func begin(file storage.File, _ int, head string, whole bool) (textscan.Layout, error) {
	text := strings.TrimPrefix(head, byteOrderMark)
	layout := textscan.Layout{Start: len(head) - len(text)}
	text = strings.TrimSpace(text)
	isPart := file.Checksum != "" // which may well hold a single row
	if isPart || at(text, 0) != '[' || at(text, skipSpace(text, 1)) != '{' || strings.Contains(text, "\n") {
		return layout, nil
	}
	if !whole && len(head) < longestArrayRow {
		return layout, textscan.ErrShortHead
	}
	return layout, fmt.Errorf("%s is one JSON array, not JSON Lines with a row on each line; %s", file.Name(), convertArray)
}

// eachRow validates the lines of a block, and passes on those that are not blank, without their endings.
func eachRow(block textscan.Block, yield func(line int64, row string) error) error {
	var usual shape
	for text, line := block.Text, block.Line; text != ""; line++ {
		end := skipSpace(text, 0)
		if end < len(text) && text[end] != '\n' {
			if end = usual.skip(text); end < 0 {
				return invalid(block.File, line, text, ^end)
			}
			if end = skipSpace(text, end); end < len(text) && text[end] != '\n' {
				return invalid(block.File, line, text, end)
			}
			if len(usual) == 0 && len(text) > leastAlike*end {
				usual = usual.learn(text[:end])
			}
			if err := yield(line, strings.TrimSuffix(text[:end], "\r")); err != nil {
				return err
			}
		}
		text = text[min(end+1, len(text)):]
	}
	return nil
}

// invalid explains the fault at an offset in the line that starts text.
func invalid(file *storage.File, line int64, text string, fault int) error {
	const shown = 20
	text, _, _ = strings.Cut(text, "\n")
	fault = min(fault, len(text))
	row, rest := strings.TrimSpace(text), strings.TrimSpace(text[fault:])
	cause := fmt.Sprintf("unexpected %q at byte %d; correct or remove the line", rest[:min(len(rest), shown)], fault+1)
	switch {
	case rest == "" && at(row, 0) == '[' && strings.ContainsAny(row[len(row)-1:], "[{},"):
		cause = "an array goes on past the line's end; if the file is one JSON array, " + convertArray
	case rest == "" && strings.ContainsAny(row[max(len(row)-1, 0):], "{[,"):
		cause = "the value goes on past the line's end; if the file is pretty-printed, put each row on one line with jq -c ."
	case rest == "":
		cause = "it ends too soon; check whether the file was cut short"
	case strings.HasPrefix(rest, byteOrderMark):
		cause = "it holds a byte order mark, as when files are joined; pass those files themselves"
	case (rest[0] == '{' || rest[0] == '[') && strings.Count(text[:fault], "{")+strings.Count(text[:fault], "[") >= maxDepth:
		cause += fmt.Sprintf(" (values may be nested %d deep)", maxDepth)
	}
	return fmt.Errorf("%s, line %d is not valid JSON: %s", file.Name(), line, cause)
}
