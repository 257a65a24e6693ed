package ui_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/dustin/go-humanize"

	"github.com/cleave/cleave"
	"github.com/cleave/cleave/profile"
)

// rows returns the size of the jobs, which is larger for screenshots.
func rows() int {
	if os.Getenv("CLEAVE_SCREENSHOTS") != "" {
		return 1_000_000
	}
	return 20_000
}

// flaws lists what overlaps in the graph, what leaves its place, and figures that did not come out as numbers.
const flaws = `{
	const found = [], all = (selector) => [...document.querySelectorAll(selector)];
	const box = (element) => element.getBoundingClientRect();
	const name = (element) => element.closest(".node")?.id ?? element.textContent;
	const solids = all(".graph .body, .graph .wire text").map((element) => [element, box(element)]);
	const holds = (outer, inner) => outer.left <= inner.left + 1 && outer.right >= inner.right - 1 && outer.top <= inner.top + 1 && outer.bottom >= inner.bottom - 1;
	const meet = (a, b) => a.left < b.right - 2 && b.left < a.right - 2 && a.top < b.bottom - 3 && b.top < a.bottom - 3;
	solids.forEach(([a, aBox], index) => {
		if (!holds(box(all(".graph")[0]), aBox)) found.push(name(a) + " is outside the graph");
		for (const [b, bBox] of solids.slice(0, index)) if (meet(aBox, bBox)) found.push(name(a) + " overlaps " + name(b));
	});
	for (const node of all(".node")) {
		if ([...node.querySelectorAll("text")].some((text) => text.textContent && !holds(box(node.querySelector(".body")), box(text)))) found.push(node.id + " overflows");
	}
	for (const line of all(".graph .line")) {
		const toScreen = line.getScreenCTM(), length = line.getTotalLength();
		for (let along = 4; along < length - 4; along += 12) {
			const { x, y } = line.getPointAtLength(along).matrixTransform(toScreen);
			const hit = solids.find(([, solid]) => meet(solid, { left: x, right: x, top: y, bottom: y }));
			if (hit) found.push("an edge crosses " + name(hit[0]));
		}
	}
	if (document.documentElement.scrollWidth > innerWidth) found.push("the page scrolls sideways");
	found.concat(document.getElementById("app").innerHTML.match(/.{0,40}(NaN|Infinity|undefined|\[object).{0,20}/g) ?? []);
}`

func (b browser) expectTidy() {
	b.t.Helper()
	if found := evaluate[[]string](b, "%s", flaws); len(found) > 0 {
		b.t.Errorf("the page has flaws: %q", slices.Compact(found))
	}
}

// expectPlan checks that the graph has each operator, inside as many frames as it has iterations around it.
func (b browser) expectPlan(shown profile.Plan) {
	b.t.Helper()
	b.expectTidy()
	b.expectCount(".node", len(shown.Nodes))
	depths := evaluate[map[string]int](b, `Object.fromEntries([...document.querySelectorAll(".node")].map((node) => {
		const { x, y } = node.querySelector(".body").getBoundingClientRect();
		const frames = [...document.querySelectorAll(".frame")].map((frame) => frame.getBoundingClientRect());
		return [node.id, frames.filter((f) => f.left < x && x < f.right && f.top < y && y < f.bottom).length];
	}))`)
	around := map[int]int{}
	for _, node := range shown.Nodes {
		around[node.ID] = node.Iteration
	}
	for _, node := range shown.Nodes {
		want := 0
		for id := node.Iteration; id != 0; id = around[id] {
			want++
		}
		if node.Kind == "Iterate" {
			want++
		}
		if got := depths[fmt.Sprint("node-", node.ID)]; got != want {
			b.t.Errorf("#%d %s is in %d frames, want %d", node.ID, node.Name, got, want)
		}
	}
}

func (b browser) expectBothPlans(p *profile.Profile) {
	b.t.Helper()
	b.click("#as-written", "")
	b.expectPlan(p.Written)
	b.click("#as-optimized", "")
	b.expectPlan(p.Optimized)
}

func TestSavedPage(t *testing.T) {
	b := newBrowser(t)
	b.run("word count", testWordCount)
	b.run("skewed join", testSkewedJoin)
	b.run("iteration", testIteration)
	b.run("keyboard", testKeyboard)
	b.run("10,000 parts", testManyParts)
	b.run("100 operators", testManyOperators)
	b.run("odd shapes", testOddShapes)
	b.run("plan alone", testPlanAlone)
	b.run("failed", testFailed)
	b.run("cancelled", testCancelled)
	b.run("no rows", testNoRows)
	b.run("workers", testWorkers)
	b.run("markup stays text", testMarkupStaysText)
}

func testWordCount(t *testing.T, b browser) {
	p := run(t, wordCount, rows(), cleave.Name("word count"))
	b.openSaved(p)
	b.screenshot("wordcount")
	b.expect("#time", profile.DurationText(p.Seconds))
	b.expect("#slowest", p.Stages[p.Verdict().Slowest].Name)
	b.expect("#skew", fmt.Sprintf("%.2f", profile.Skew(p.Exchanges[0].Parts)))
	b.expectCount("#hot", 0)
	b.expect(".graph", "jobs_test.go:", "reads books.txt", "exchange", "broadcast")
	b.expectBothPlans(p)

	for kind, words := range map[string]string{
		"Combine": "before the shuffle", "LocalSample": "random sample", "GlobalSample": "one fair sample", "Boundaries": "small buckets",
		"AssignRange": "among the boundaries", "Cuts": "exact counts", "RemoveIndex": "without their bucket number",
	} {
		b.click(".node.added", kind)
		b.expect("#inspector .story", words)
		b.expect("#inspector .facts", "Why added")
	}
	b.click(".passes button", "fold")
	b.expect(".node.removed", "PartitionByRange")
	b.expect("#inspector", "does this shuffle itself")
	b.click(".passes button", "range rewrite")
	b.expectCount(".node:not(.faded)", 6)
	b.screenshot("wordcount-pass")

	if requests := b.take(&b.requests); len(requests) != 1 || !strings.HasPrefix(requests[0], "file:") {
		t.Errorf("a saved page fetched %q", requests)
	}
}

func testSkewedJoin(t *testing.T, b browser) {
	p := run(t, skewedJoin, rows(), cleave.Name("orders by customer"))
	b.openSaved(p)
	b.screenshot("join")
	b.expect("#hot", "guest", "29%")
	b.expect(".notice", "“guest” has 29% of the rows")
	b.expect(".hot-keys", "guest", humanize.Comma(p.Exchanges[0].HotKeys[0].Rows))
	b.expect("#part-readout", "from guest up to", "predicted")
	b.expect(".boundaries", "guest")
	b.expectBothPlans(p)
	b.click("#balance button", "Output: joined")
	b.expect("#balance .subtitle", "12 parts")

	b.do(chromedp.EmulateViewport(420, 800))
	defer b.do(chromedp.EmulateViewport(1366, 768))
	b.openSaved(p)
	b.screenshot("join-narrow")
	b.expectTidy()
}

func testIteration(t *testing.T, b browser) {
	p := run(t, components, rows(), cleave.Name("connected components"))
	b.openSaved(p)
	const background = "getComputedStyle(document.body).backgroundColor"
	light := evaluate[string](b, background)
	b.setScheme("dark")
	defer b.setScheme("light")
	if evaluate[string](b, background) == light {
		t.Errorf("the background is %s in light and dark", light)
	}
	b.screenshot("iteration")
	b.expect(".graph", "took 5 steps", "next step")
	b.expect("#balance .subtitle", "buckets", "latest step")
	if keys := b.text(".boundaries"); strings.Contains(keys, "…") {
		t.Errorf("the boundaries are not whole numbers: %q", keys)
	}
	b.expectBothPlans(p)
	b.click(".stage", "AssignRange")
	b.expectCount(".node:not(.faded)", 1)
}

func testKeyboard(t *testing.T, b browser) {
	b.openSaved(run(t, wordCount, 2000))
	tabTo := func(id string) {
		t.Helper()
		for range 60 {
			if b.press(kb.Tab); strings.HasPrefix(evaluate[string](b, "document.activeElement.id"), id) {
				return
			}
		}
		t.Fatalf("Tab does not reach %s", id)
	}
	tabTo("as-written")
	b.press(kb.Enter)
	b.expectCount(".node.removed", 1)
	tabTo("node-")
	b.press(kb.ArrowDown, kb.ArrowDown)
	b.expect("#inspector h3", "PartitionByRange")
	b.press(kb.End, kb.ArrowUp)
	b.expect(".node:focus", "Sum")
	b.press(kb.Escape)
	b.expectCount("#inspector", 0)
	tabTo("parts-chart")
	b.press(kb.End, kb.ArrowLeft)
	b.expect("#part-readout b", "part 6")
	tabTo("list-parts")
	b.press(kb.Enter)
	b.expectCount(".parts tbody tr", 8)
}

func testManyParts(t *testing.T, b browser) {
	b.openSaved(run(t, manyParts, 50_000))
	b.click("#list-parts", "")
	b.do(chromedp.Focus(chromedp.CSS("#parts-chart")))
	b.press(kb.End)
	b.screenshot("parts")
	b.expect("#part-readout", "part 9999 from 49995", "5 rows")
	b.expect(".parts .selected", "49995")
	b.expectTidy()
	if elements := b.count("#app *"); elements > 1000 {
		t.Errorf("10,000 parts take %d elements", elements)
	}
}

func testManyOperators(t *testing.T, b browser) {
	p := run(t, manyOperators, 2000)
	if len(p.Optimized.Nodes) < 100 {
		t.Fatalf("the plan has only %d operators", len(p.Optimized.Nodes))
	}
	b.openSaved(p)
	b.screenshot("operators")
	b.expectBothPlans(p)
	b.click("#plan button", "Fit to width")
	if evaluate[bool](b, `{ const room = document.getElementById("graph-room"); room.scrollWidth > room.clientWidth }`) {
		t.Error("the fitted graph is wider than its room")
	}
	b.screenshot("operators-fitted")
}

func testOddShapes(t *testing.T, b browser) {
	p := run(t, oddShapes, 100)
	b.openSaved(p)
	b.screenshot("odd")
	b.expectBothPlans(p)
}

func testPlanAlone(t *testing.T, b browser) {
	p, err := plan(t, skewedJoin, 2000).Plan(t.Context())
	must(t, err)
	b.openSaved(p)
	b.screenshot("planned")
	b.expect("#verdict", "Plan only")
	b.expectCount(".tile, #timeline, #balance", 0)
	b.expectBothPlans(p)
}

// endEarly runs a job whose function calls end, and returns its profile.
func endEarly(ctx context.Context, t *testing.T, end func() error) *profile.Profile {
	p, err := plan(t, func(_ testing.TB, env *cleave.Env, size int) {
		sorted := numbers(env, size).Sort(cleave.Itself[int]())
		cleave.TryMap(sorted, func(n int) (int, error) { return n, end() }).Collect()
	}, 20_000).Execute(ctx)
	if err == nil {
		t.Fatal("the job succeeded")
	}
	return p
}

func testFailed(t *testing.T, b browser) {
	b.openSaved(endEarly(t.Context(), t, func() error { return errors.New("the <b>price</b> is no number") }))
	b.screenshot("failed")
	b.expect(".status", "failed")
	b.expect(".notice.error", "the <b>price</b> is no number")
	b.expectTidy()
}

func testCancelled(t *testing.T, b browser) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	b.openSaved(endEarly(ctx, t, func() error { cancel(); return ctx.Err() }))
	b.expect(".status", "cancelled")
	b.expectTidy()
}

func testNoRows(t *testing.T, b browser) {
	b.openSaved(run(t, wordCount, 0))
	b.expect("#time", "0 rows")
	b.expectTidy()
	b.openSaved(&profile.Profile{State: profile.Failed})
	b.expect(".status", "failed")
	b.expectTidy()
}

// testWorkers deals a local job's tasks out to the lanes of three workers.
func testWorkers(t *testing.T, b browser) {
	p := run(t, components, rows())
	lanes := make([]profile.Lane, 12)
	for i := range lanes {
		lanes[i] = profile.Lane{Worker: fmt.Sprint("node-", 1+i/4), Thread: i % 4}
	}
	for _, lane := range p.Lanes {
		for i, span := range lane.Spans {
			to := &lanes[(2*i+lane.Thread)%len(lanes)]
			to.Spans = append(to.Spans, span)
		}
	}
	p.Lanes = lanes
	b.openSaved(p)
	b.screenshot("workers")
	b.expect(".masthead", "3 workers", "12 threads")
	b.expect("#timeline", "Worker node-1", "Worker node-3")
	b.expectCount(".lane", 12)
	b.expectTidy()
}

func testMarkupStaysText(t *testing.T, b browser) {
	const markup = `</script><img src=x onerror="throw 1"><!--{{script}}`
	b.openSaved(run(t, func(_ testing.TB, env *cleave.Env, _ int) {
		env.Note(markup)
		env.Counter(markup).Add(1)
		lines := append(slices.Repeat([]string{markup}, 500), "a\x1b[31m\u202e\xff", "", " b")
		key := cleave.Itself[string]().Named(markup)
		cleave.WriteLines(cleave.FromSlice(env, lines).Named(markup).PartitionByRange(key).SortPartition(key), "a&amp;b")
	}, 0, cleave.Name(markup), cleave.Parallelism(4)))
	b.click("#list-parts", "")
	b.click(".node", "")
	b.screenshot("markup")
	for _, place := range []string{"h1", "#hot", ".notice", ".hot-keys", "#inspector h3", "#notes", ".stage"} {
		b.expect(place, markup)
	}
	b.expect(".parts", `a\x1b[31m\u202e\xff`, `" b"`)
	b.expect("#balance", "Output: a&amp;b")
	b.expectCount("img, #app script", 0)
	b.expectTidy()
}
