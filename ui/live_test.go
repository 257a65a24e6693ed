package ui_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/cleave/cleave"
	"github.com/cleave/cleave/ui"
)

// startHeld starts a sort that stops in its last stage until finish is called.
func startHeld(t *testing.T, env *cleave.Env) (finish func()) {
	held, release := context.WithCancel(t.Context())
	sorted := numbers(env, 50_000).Sort(cleave.Itself[int]())
	cleave.Map(sorted, func(n int) int {
		if n == 40_000 {
			<-held.Done()
		}
		return n
	}).Named("Hold").CollectParts()
	ended := make(chan error, 1)
	go func() {
		_, err := env.Execute(t.Context())
		ended <- err
	}()
	return func() {
		release()
		must(t, <-ended)
	}
}

func TestLivePage(t *testing.T) {
	b := newBrowser(t)
	b.run("keeps the reader's place", func(t *testing.T, b browser) {
		env := cleave.NewEnv(cleave.Parallelism(8), cleave.Threads(2), cleave.Name("sort"))
		server, err := ui.Serve("", env.Profile)
		must(t, err)
		defer server.Close()
		b.do(chromedp.Navigate(server.URL()))
		b.expect("main", "Waiting for the job")

		finish := startHeld(t, env)
		b.expect(".status", "running")
		b.expect(".node.running", "Hold")
		b.expect(".stage-list .progress", "%")
		b.click(".node", "GlobalSample")
		b.press(kb.ArrowDown)
		b.screenshot("running")
		// The browser itself scrolls to make up for a notice that appears above, so the place is that on the screen.
		const place = `[document.activeElement.id, document.querySelector(".node.selected").id,
			Math.round(document.getElementById("plan").getBoundingClientRect().top / 10), String(getSelection())].join()`
		before := evaluate[string](b, `scrollTo(0, 200); getSelection().selectAllChildren(document.querySelector(".story")); %s`, place)

		finish()
		b.expect(".status", "done")
		if after := evaluate[string](b, place); after != before || evaluate[int](b, "scrollY") < 200 {
			t.Errorf("the reader was at %q, and is at %q", before, after)
		}
		b.expect("#inspector h3", "Boundaries")
		b.expectCount(".node.running, .progress", 0)
		b.expectTidy()
		b.do(chromedp.Navigate("about:blank"))
	})

	b.run("under a prefix, until the program ends", func(t *testing.T, b browser) {
		env := cleave.NewEnv(cleave.Parallelism(8))
		mux := http.NewServeMux()
		mux.Handle("/jobs/7/", ui.Handler(env.Profile))
		server := httptest.NewServer(mux)
		defer server.Close()
		b.do(chromedp.Navigate(server.URL + "/jobs/7/"))
		defer startHeld(t, env)()
		b.expect(".status", "running")
		if state := evaluate[string](b, `{
			const request = new XMLHttpRequest();
			request.open("GET", document.querySelector(".masthead a").href, false);
			request.send();
			JSON.parse(request.responseText).state;
		}`); state != "running" {
			t.Errorf("the linked JSON has the state %q", state)
		}

		server.Close()
		b.expect(".notice", "No answer")
		b.expect(".graph", "Hold")
		b.do(chromedp.Navigate("about:blank"))
		b.take(&b.complaints) // of the refused connection
	})
}
