// The plan's card: the graph, its controls, the selected operator, and the optimizer's changes.

const leastFittedScale = 0.8; // below it, names are hard to read

/** Says whether the plan needs the page's whole width, in either of its forms. @param {Graph} graph @param {Profile} profile */
function isLarge(graph, profile) {
  return profile.optimized.nodes.length > 30 || (!state.written && graph.drawing.width > 860);
}

/** @param {Profile} profile @param {Graph} graph */
function drawPlan(profile, graph) {
  const room = widthOf("graph-room") - 24;
  const fitted = Math.min(room / graph.drawing.width, 1);
  const scale = state.overview ? fitted : Math.max(fitted, leastFittedScale);
  const large = isLarge(graph, profile);
  return html("section.card", { id: "plan", "aria-labelledby": "plan-title" },
    html("header", {},
      html("h2", { id: "plan-title" }, "Plan"),
      html("span.hint.dim", {}, "Select an operator to learn what it does"),
      fitted < leastFittedScale && toggle("Fit to width", state.overview, { overview: !state.overview }),
      html("div.switch", { role: "group", "aria-label": "Form of the plan" },
        toggle("As written", state.written, { written: true }, "as-written"),
        toggle("As optimized", !state.written, { written: false }, "as-optimized"))),
    drawPasses(profile.changes),
    html("div.room", { id: "graph-room", class: classes({ large }) }, drawGraph(profile, graph, scale)),
    drawLegend(),
    drawSelected(profile, graph));
}

/** @param {Content} label @param {boolean} pressed @param {Partial<typeof state>} change @param {string} [id] */
function toggle(label, pressed, change, id) {
  return html("button.toggle", { id, "aria-pressed": pressed, on: { click: () => setState(change) } }, label);
}

/** @param {Change[]} changes */
function drawPasses(changes) {
  const passes = [...new Set(changes.map((change) => change.pass))];
  return passes.length > 0 && html("div.passes", { role: "group", "aria-label": "Highlight an optimizer pass" },
    html("span.dim", {}, "Passes"),
    passes.map((pass) => {
      const [added, removed] = ["added", "removed"].map((action) => changes.filter((c) => c.pass === pass && c.action === action).length);
      // What a pass removed is only in the plan as written, and what it added only in the other.
      const written = added || removed ? !added : state.written;
      const label = [pass, added && html("b.added", {}, `+${added}`), removed && html("b.removed", {}, `−${removed}`)];
      return toggle(label, state.pass === pass, state.pass === pass ? { pass: "" } : { pass, written, node: 0, stage: -1 });
    }));
}

function drawLegend() {
  /** @param {string} kind @param {string} text */
  const wire = (kind, text) => html("span", {}, svg("svg.wire", { class: kind, width: 20, height: 8 }, svg("path.line", { d: "M0 4h20" })), text);
  return html("p.legend", {},
    state.written ? html("span", {}, html("i.swatch.removed"), "removed by the optimizer") : html("span", {}, html("i.swatch.added"), "added by the optimizer"),
    wire("", "forward"), wire("shuffles", "between partitions"), wire("batch", "stored first"), html("span", {}, "×n partitions"));
}

/** @param {Profile} profile @param {number} id */
function nodeName(profile, id) {
  return [...profile.optimized.nodes, ...profile.written.nodes].find((node) => node.id === id)?.name ?? `#${id}`;
}

/** @param {Profile} profile @param {Graph} graph */
function drawSelected(profile, graph) {
  const node = graph.nodes.find(({ id }) => id === state.node);
  if (!node && state.pass) {
    return html("div.inspector", { id: "inspector" },
      drawReasons(profile, profile.changes.filter((change) => change.pass === state.pass)));
  }
  if (!node) return undefined;
  const stages = state.written ? [] : profile.stages.filter((stage) => stage.nodes?.includes(node.id));
  /** @type {[string, string | false | undefined][]} */
  const facts = [
    ["Source", node.site],
    ...profile.changes.filter((change) => change.node === node.id)
      .map((change) => fact(change.action === "chose" ? "Chosen" : `Why ${change.action}`, `${change.reason} (${change.pass})`)),
    ["Details", [...new Set(node.details)].join("; ")],
    ...(node.inputs ?? []).map((edge) => fact(`From ${nodeName(profile, edge.from)}`, joinText(shipText(edge), flowText(edge, exactText)))),
    ["Output", joinText(node.rowsOut && countText(node.rowsOut, "row"), node.partitioning && `partitioned: ${node.partitioning}`,
      node.order && `sorted by ${node.order}`)],
    ...stages.map((stage) => fact("Stage", joinText(stage.name, durationText(stage.seconds)))),
  ];
  return html("div.inspector", { id: "inspector" },
    html("header", {}, html("h3", {}, node.name, " ", html("span.dim", {}, `#${node.id}`)),
      html("button.toggle", { on: { click: () => selectNode({ node: 0 }, node.id) } }, "Close")),
    html("p.story", {}, kindWords[node.kind]?.[1]),
    drawFacts(facts));
}

/** @param {string} name @param {string} value @returns {[string, string]} */
const fact = (name, value) => [name, value];

/** @param {[string, string | false | undefined][]} facts */
function drawFacts(facts) {
  return html("dl.facts", {}, facts.map(([name, value]) => value && [html("dt", {}, name), html("dd", {}, value)]));
}

/** Lists changes, those of one kind and reason together. @param {Profile} profile @param {Change[]} changes */
function drawReasons(profile, changes) {
  /** @type {Map<string, Change[]>} */
  const alike = new Map();
  for (const change of changes) pushTo(alike, JSON.stringify([change.pass, nodeName(profile, change.node), change.action, change.reason]), change);
  const groups = [...alike.values()];
  return html("ul.reasons", {}, groups.map(([{ action, node, reason, pass }, ...others], index) => {
    const show = () => selectNode({ node, written: action === "removed" }, node);
    return html("li", {},
      html("span.pass", {}, pass !== groups[index - 1]?.[0].pass && pass),
      html("span.action", { class: action }, action),
      html("span", {}, html("button.link", { on: { click: show } }, nodeName(profile, node)),
        others.length && ` and ${others.length} more`, `: ${reason}`));
  }));
}

/** @param {Profile} profile */
function drawChanges(profile) {
  return profile.changes.length > 0 && html("section.card", { id: "changes", "aria-labelledby": "changes-title" },
    html("header", {}, html("h2", { id: "changes-title" }, "What the optimizer did")),
    drawReasons(profile, profile.changes));
}
