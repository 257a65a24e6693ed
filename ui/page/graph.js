// Draws a plan's operators and edges.

const nodeWidth = 184;
const labelWidth = () => Math.ceil(textWidth("8.88M rows · 888 MB"));

/**
 * @typedef {{from: number, to: number, edge?: Edge}} Wire one without an edge leads back to an iteration's start
 * @typedef {{nodes: Operator[], wires: Wire[], arrows: Arrow[], drawing: Drawing}} Graph
 */

/** @type {{question: string, arrows: Arrow[], drawing: Drawing} | undefined} */
let latestLayout;

/** @param {Operator[]} nodes @returns {Graph} */
function graphOf(nodes) {
  const iterations = nodes.filter((node) => node.kind === "Iterate");
  /** @type {Wire[]} */
  const wires = nodes.flatMap((node) => {
    const inputs = (node.inputs ?? []).map((edge) => ({ from: edge.from, to: node.id, edge }));
    const start = nodes.find((other) => other.kind === "StepInput" && other.iteration === node.id);
    return start ? [{ from: start.id, to: node.id }, { ...inputs[0], to: start.id }, ...inputs.slice(1)] : inputs;
  });
  const shapes = inFlowOrder(nodes, wires).map((node) => ({
    id: node.id, scope: node.kind === "Iterate" ? node.id : node.iteration ?? 0,
    width: nodeWidth, height: 24 + 14 * captions(node).length,
  }));
  const arrows = wires.map(({ from, to, edge }) => ({
    from, to, labelWidth: edge ? labelWidth() : 60, labelHeight: edge && edge.ship !== "forward" ? 26 : 13,
  }));
  const question = JSON.stringify([shapes, arrows]);
  if (latestLayout?.question !== question) {
    const outerScopes = new Map(iterations.map((node) => [node.id, node.iteration ?? 0]));
    latestLayout = { question, arrows, drawing: layOut(shapes, arrows, outerScopes) };
  }
  return { nodes, wires, arrows: latestLayout.arrows, drawing: latestLayout.drawing };
}

/** Puts each node after those that are wired to it. @param {Operator[]} nodes @param {Wire[]} wires */
function inFlowOrder(nodes, wires) {
  /** @type {Set<number>} */
  const order = new Set();
  const visit = (/** @type {number} */ id) => {
    if (order.has(id)) return;
    for (const wire of wires) if (wire.to === id) visit(wire.from);
    order.add(id);
  };
  for (const node of nodes) visit(node.id);
  return [...order].flatMap((id) => nodes.find((node) => node.id === id) ?? []);
}

/** Returns the lines below a node's name. @param {Operator} node */
function captions(node) {
  const details = node.details ?? [];
  const main = node.kind === "Iterate" ? details.at(-1) : details.find((line) => /^(reads|writes) /.test(line));
  // Of a long path, the end says most.
  const short = main && main.length > 28 ? main.replace(/ [^,]*[/\\](?=[^/\\])/, " …/") : main;
  return [short, kindWords[node.kind]?.[0] || node.site].flatMap((line) => line || []);
}

/** @param {Profile} profile @param {Graph} graph @param {number} scale */
function drawGraph(profile, graph, scale) {
  const { width, height, frames, boxes, stretches } = graph.drawing;
  const tabStop = graph.nodes.find((node) => node.id === state.node) ?? graph.nodes[0];
  return svg("svg.graph", {
    viewBox: `0 0 ${width} ${height}`, width: Math.floor(width * scale), height: Math.ceil(height * scale),
    role: "group", "aria-label": "Operators. The arrow keys move between them.", on: { keydown: (event) => moveInGraph(event, graph) },
  },
  [...frames.values()].map((box) => svg("rect.frame", { ...box, rx: 12 })),
  graph.wires.map((wire, index) => drawWire(wire, stretches.get(graph.arrows[index]) ?? [])),
  graph.nodes.map((node) => drawNode(profile, node, /** @type {Box} */ (boxes.get(node.id)), node === tabStop)));
}

/** @param {Wire} wire @param {Stretch[]} stretches from top to bottom */
function drawWire({ from, to, edge }, stretches) {
  const [first, last] = [stretches[0], stretches[stretches.length - 1]];
  const path = stretches.map(({ x, top, bottom }, index) => {
    const above = stretches[index - 1];
    if (!above) return `M${x} ${top}V${bottom}`;
    const end = index === stretches.length - 1 ? top - 4 : top; // the arrowhead takes the rest
    const middle = (above.bottom + end) / 2;
    return `C${above.x} ${middle} ${x} ${middle} ${x} ${end}V${end + bottom - top}`;
  });
  const shuffles = edge && edge.ship !== "forward";
  const flow = edge ? flowText(edge, compactText) : "next step";
  const lines = shuffles ? [edge.ship, flow || edge.key] : [flow || "forward"];
  const label = stretches.find((stretch) => stretch.label) ?? first;
  const labelTop = (label.top + label.bottom) / 2 - 6.5 * lines.length + 10;
  const near = state.node === from || state.node === to;
  return svg("g.wire", { class: classes({ shuffles, back: !edge, batch: edge?.mode === "batch", near }) },
    edge && svg("title", {}, joinText(shipText(edge), flowText(edge, exactText))),
    svg("path.line", { d: path.join("") }),
    svg("path.head", { d: edge ? `M${last.x} ${last.top}l-3.5 -6h7z` : `M${first.x} ${first.top}l-3.5 6h7z` }),
    lines.map((line, index) => svg("text", { class: classes({ ship: shuffles && !index }), x: label.x + 8, y: labelTop + 13 * index },
      fitText(line ?? "", labelWidth() + 4))));
}

/** @param {Edge} edge @param {(count: number) => string} format */
function flowText(edge, format) {
  return joinText(edge.rows && countText(edge.rows, "row", format), edge.bytes && byteText(edge.bytes));
}

/** @param {Edge} edge */
function shipText(edge) {
  return `${edge.ship}${edge.key ? ` by ${edge.key}` : ""}: ${shipWords[edge.ship] ?? ""}` +
    `${edge.sort ? `, and are sorted by ${edge.sort}` : ""}${edge.mode === "batch" ? "; stored before they are read" : ""}`;
}

/** @param {Profile} profile @param {Operator} node @param {Box} box @param {boolean} tabStop */
function drawNode(profile, node, box, tabStop) {
  const changes = profile.changes.filter((change) => change.node === node.id);
  const action = changes.find((change) => change.action !== "chose")?.action;
  const stages = state.written ? [] : profile.stages.filter((stage) => stage.nodes?.includes(node.id));
  const longest = stages.toSorted((a, b) => b.seconds - a.seconds)[0];
  const outsidePass = state.pass && !changes.some((change) => change.pass === state.pass);
  const outsideStage = state.stage >= 0 && !profile.stages[state.stage]?.nodes?.includes(node.id);
  const parallelism = node.parallelism ? `×${exactText(node.parallelism)}` : "";
  const selected = state.node === node.id;
  return svg("g.node", {
    id: `node-${node.id}`, transform: `translate(${box.x} ${box.y})`, role: "button", tabindex: tabStop ? 0 : -1,
    class: classes({ [action ?? "kept"]: true, selected, faded: outsidePass || outsideStage, running: stages.some((stage) => stage.running) }),
    "aria-pressed": selected, "aria-label": joinText(node.name, parallelism, ...captions(node), action),
    on: { click: () => selectNode({ node: selected ? 0 : node.id }, node.id) },
  },
  svg("title", {}, `#${node.id} ${node.name}`),
  svg("rect.body", { width: box.width, height: box.height, rx: 7 }),
  svg("circle.dot", { class: longest ? stageColor(profile.stages.indexOf(longest)) : "idle", cx: 13, cy: 13, r: 3.5 }),
  svg("text.name", { x: 23, y: 17 }, fitText(node.name, box.width - 34 - 6 * parallelism.length, "600 12px")),
  svg("text.count", { x: box.width - 8, y: 17 }, parallelism),
  captions(node).map((line, index) => svg("text.caption", { x: 23, y: 31 + 14 * index }, fitText(line, box.width - 28))),
  action && svg("path.sign", { d: `M9.5 27h7${action === "added" ? "M13 23.5v7" : ""}` }));
}

/** Up and down follow the edges; left and right go through all operators. @param {KeyboardEvent} event @param {Graph} graph */
function moveInGraph(event, { nodes, wires }) {
  const at = nodes.findIndex((node) => `node-${node.id}` === document.activeElement?.id);
  if (at < 0 || event.altKey || event.ctrlKey || event.metaKey) return;
  const { id } = nodes[at];
  const toggled = state.node === id ? 0 : id;
  const target = {
    ArrowDown: wires.find((wire) => wire.edge && wire.from === id)?.to ?? id,
    ArrowUp: wires.find((wire) => wire.edge && wire.to === id)?.from ?? id,
    ArrowRight: nodes[at + 1]?.id ?? id, ArrowLeft: nodes[at - 1]?.id ?? id,
    Home: nodes[0].id, End: nodes[nodes.length - 1].id, Enter: toggled, " ": toggled, Escape: 0,
  }[event.key];
  if (target === undefined) return;
  event.preventDefault();
  selectNode({ node: target }, target || id);
}

/** Changes the state, and brings a node into view with the focus. @param {Partial<typeof state>} change @param {number} id */
function selectNode(change, id) {
  setState(change);
  const element = document.getElementById(`node-${id}`);
  element?.focus({ preventScroll: true });
  element?.scrollIntoView({ block: "nearest", inline: "nearest" });
}
