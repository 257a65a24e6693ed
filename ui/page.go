package ui

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"sync"
)

//go:embed page/*.html page/*.css page/*.js
var pageFiles embed.FS

// A shell is the page on either side of its data.
type shell struct{ before, after string }

// pageShell is built on first use, so that a program that shows no page pays nothing for it.
var pageShell = sync.OnceValue(func() shell {
	style, script := joinFiles("page/*.css"), joinFiles("page/*.js")
	policy := fmt.Sprintf("default-src 'none'; style-src '%s'; script-src '%s'; img-src data:; connect-src 'self'; "+
		"base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'", hashSource(style), hashSource(script))
	fill := strings.NewReplacer("{{policy}}", policy, "{{style}}", style, "{{script}}", script)
	before, after, _ := strings.Cut(joinFiles("page/index.html"), "{{view}}")
	return shell{fill.Replace(before), fill.Replace(after)}
})

// joinFiles joins embedded files in the order of their names.
func joinFiles(pattern string) string {
	var text strings.Builder
	names, _ := fs.Glob(pageFiles, pattern) // the patterns are constants
	for _, name := range names {
		data, _ := pageFiles.ReadFile(name)
		text.Write(data)
	}
	// A browser hashes what it has parsed, without the carriage returns of a Windows checkout.
	return strings.ReplaceAll(text.String(), "\r\n", "\n")
}

func hashSource(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "sha256-" + base64.StdEncoding.EncodeToString(sum[:])
}

func writePage(w io.Writer, v view) error {
	data, err := json.Marshal(v) // escapes "<", so no key can end the element that holds it
	if err != nil {
		return err
	}
	page := pageShell()
	_, err = io.WriteString(w, page.before+string(data)+page.after)
	return err
}
