// Holds what the reader has chosen, draws the page, and keeps a live one up to date.

const state = {
  written: false, // the plan is shown as written
  overview: false, // and fitted to its card, however small that makes it
  node: 0,
  pass: "",
  stage: -1,
  division: 0, // the node of the exchange or output in the balance card
  part: -1,
  table: false,
  offline: false,
};

const app = /** @type {Element} */ (document.getElementById("app"));
let viewText = document.getElementById("view")?.textContent ?? "";
/** @type {View} */
let currentView = JSON.parse(viewText);

/** @param {Partial<typeof state>} change */
function setState(change) {
  Object.assign(state, change);
  render();
}

function render() {
  const { profile } = currentView;
  document.title = profile ? joinText(profile.name, profile.state) : "cleave";
  // Charts are drawn to the width of their cards, which is known only once those are on the page.
  for (let attempt = 0; attempt < 3; attempt++) {
    assumedWidths.clear();
    patch(app, html("div", {}, drawMasthead(currentView), profile ? drawJob({ ...currentView, profile }) : drawWaiting()));
    if ([...assumedWidths].every(([id, width]) => widthOf(id) === width)) break;
  }
}

function drawWaiting() {
  return html("main", {}, html("p.waiting.dim", {}, state.offline ? "The program has ended without running a job." : "Waiting for the job to start…"));
}

/** @param {JobView} view */
function drawJob(view) {
  const { profile } = view;
  const graph = graphOf((state.written ? profile.written : profile.optimized).nodes);
  const ran = profile.state !== "planned";
  const stacked = isLarge(graph, profile);
  const [changes, belowPlan] = [drawChanges(profile), ran && !stacked && profile.optimized.nodes.length < 15];
  return html("main", {},
    drawVerdict(view),
    html("div.cards", { class: classes({ stacked }) },
      html("div.first", {}, graph.nodes.length > 0 && drawPlan(profile, graph), belowPlan && changes),
      html("div.second", {}, ran && [drawBalance(view), drawTimeline(view)], drawNotes(profile), !belowPlan && changes)));
}

async function follow() {
  const began = performance.now();
  try {
    const response = await fetch("?view");
    const text = await response.text();
    if (text !== viewText || state.offline) {
      [viewText, currentView] = [text, JSON.parse(text)];
      setState({ offline: false });
    }
  } catch {
    setState({ offline: true });
  }
  // A large profile is fetched less often, so that watching does not slow the job. One that has ended may be followed by another.
  const ended = state.offline || (currentView.profile && currentView.profile.state !== "running");
  setTimeout(follow, Math.max(ended ? 3000 : 400, 8 * (performance.now() - began)));
}

addEventListener("DOMContentLoaded", () => {
  dispatchEvents(app);
  addEventListener("resize", render);
  render();
  if (currentView.live) setTimeout(follow, 200);
});
