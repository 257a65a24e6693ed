package ui_test

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"

	"github.com/cleave/cleave/internal/testenv"
	"github.com/cleave/cleave/profile"
	"github.com/cleave/cleave/ui"
)

// A browser is a headless Chromium with one tab of a laptop's size.
type browser struct {
	t   *testing.T
	ctx context.Context
	*record
}

// A record is what the tab has logged and fetched.
type record struct {
	mu                   sync.Mutex
	complaints, requests []string
}

func newBrowser(t *testing.T) browser {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(testenv.Program(t, "chromium")),
		chromedp.DisableGPU, chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.WSURLReadTimeout(time.Minute))
	ctx, stop := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(stop)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(closeTab)
	b := browser{t, ctx, &record{}}
	must(t, chromedp.Do(ctx, chromedp.EmulateViewport(1366, 768)))
	messages, requests := chromedp.Console(ctx), chromedp.Events(ctx, network.RequestWillBeSent)
	go func() {
		for message, err := range messages {
			if err == nil {
				b.note(&b.complaints, message.Text)
			}
		}
	}()
	go func() {
		for event, err := range requests {
			if err == nil && !strings.HasPrefix(event.Request.URL, "data:") {
				b.note(&b.requests, event.Request.URL)
			}
		}
	}()
	return b
}

func (r *record) note(list *[]string, text string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	*list = append(*list, text)
}

func (r *record) take(list *[]string) (taken []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	taken, *list = *list, nil
	return taken
}

// run runs a subtest, which fails if the page logs anything, such as an exception or a breach of its policy.
func (b browser) run(name string, test func(t *testing.T, b browser)) {
	b.t.Run(name, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(b.ctx, 2*time.Minute)
		defer cancel()
		b := browser{t, ctx, b.record}
		b.do(chromedp.Navigate("about:blank"))
		b.take(&b.complaints)
		b.take(&b.requests)
		test(t, b)
		if complaints := b.take(&b.complaints); complaints != nil {
			t.Errorf("the page logged %q", complaints)
		}
	})
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	must(b.t, chromedp.Do(b.ctx, steps...))
}

// openSaved opens a profile as a saved report.
func (b browser) openSaved(p *profile.Profile) {
	b.t.Helper()
	var page bytes.Buffer
	must(b.t, ui.WriteHTML(&page, p))
	path := filepath.Join(b.t.TempDir(), "run.html")
	must(b.t, os.WriteFile(path, page.Bytes(), 0o600))
	b.do(chromedp.Navigate("file:///" + strings.TrimPrefix(filepath.ToSlash(path), "/")))
}

func evaluate[T any](b browser, format string, args ...any) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](fmt.Sprintf(format, args...)))
	if err != nil {
		b.t.Fatalf("%v; the page logged %q", err, b.take(&b.complaints))
	}
	return value
}

func (b browser) count(selector string) int {
	b.t.Helper()
	return evaluate[int](b, "document.querySelectorAll(%q).length", selector)
}

func (b browser) text(selector string) string {
	b.t.Helper()
	return evaluate[string](b, "[...document.querySelectorAll(%q)].map(e => e.textContent).join('\\n')", selector)
}

// expect waits for the elements of a selector to hold some texts.
func (b browser) expect(selector string, texts ...string) {
	b.t.Helper()
	for _, want := range texts {
		for began := time.Now(); !strings.Contains(b.text(selector), want); time.Sleep(20 * time.Millisecond) {
			if time.Since(began) > 30*time.Second {
				b.t.Fatalf("%s lacks %q: %q; the page logged %q", selector, want, b.text(selector), b.take(&b.complaints))
			}
		}
	}
}

func (b browser) expectCount(selector string, want int) {
	b.t.Helper()
	if got := b.count(selector); got != want {
		b.t.Errorf("%d elements are %s, want %d", got, selector, want)
	}
}

// click presses the mouse on the first element of a selector that holds a text.
func (b browser) click(selector, text string) {
	b.t.Helper()
	at := evaluate[[2]float64](b, `{
		const element = [...document.querySelectorAll(%q)].find(e => e.textContent.includes(%q));
		element.scrollIntoView({block: "center", inline: "center"});
		const box = element.getBoundingClientRect();
		[box.x + box.width / 2, box.y + box.height / 2];
	}`, selector, text)
	b.do(chromedp.MouseClickXY(at[0], at[1]))
}

func (b browser) press(keys ...string) {
	b.t.Helper()
	b.do(chromedp.KeyEvent(strings.Join(keys, "")))
}

func (b browser) setScheme(scheme string) {
	b.do(chromedp.Func(func(ctx context.Context, tab *chromedp.Target) error {
		features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
		_, err := cdp.Call(ctx, tab, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features})
		return err
	}))
}

// screenshot saves the page in the folder that CLEAVE_SCREENSHOTS names, if any.
func (b browser) screenshot(name string) {
	if folder := os.Getenv("CLEAVE_SCREENSHOTS"); folder != "" {
		image, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
		must(b.t, err)
		must(b.t, os.WriteFile(filepath.Join(folder, name+".png"), image, 0o600))
	}
}
