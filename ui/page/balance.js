// The balance card: how each range exchange and each output came out.

const tableRows = 10;

/** @typedef {{node: number, title: string, parts: Part[], cut?: string, exchange?: Exchange}} Division */

/** @param {Profile} profile @returns {Division[]} */
function divisionsOf({ exchanges, outputs }) {
  return [
    ...exchanges.map((exchange) => ({ ...exchange, exchange, title: `Exchange${exchanges.length > 1 ? ` #${exchange.node}` : ""} by ${exchange.key}` })),
    ...outputs.map((output) => ({ ...output, parts: output.parts ?? [], title: `Output: ${output.path}` })),
  ].filter((division) => division.parts.length > 0);
}

/** @param {JobView} view */
function drawBalance({ profile, verdict }) {
  const divisions = divisionsOf(profile);
  const division = [state.division, verdict.balance?.uneven && verdict.balance.node].flatMap((id) => divisions.find(({ node }) => node === id) ?? [])[0] ?? divisions[0];
  const title = html("h2", { id: "balance-title" }, "Balance");
  /** @param {...Content} content */
  const card = (...content) => html("section.card", { id: "balance", "aria-labelledby": "balance-title" }, ...content);
  if (!division) {
    return card(html("header", {}, title), html("p.dim", {}, profile.state === "running"
      ? "The parts appear here once an exchange has run." : "The job finished no range exchange and wrote no parts."));
  }
  const { parts, exchange } = division;
  const allSeries = seriesOf(parts);
  const selected = state.part >= 0 && state.part < parts.length ? state.part : allSeries[0].values.indexOf(largest(allSeries[0].values));
  const noun = division.cut === "buckets" ? "bucket" : "part";
  const description = partText(parts, selected);
  const inIteration = exchange && profile.optimized.nodes.find(({ id }) => id === division.node)?.iteration;
  return card(
    html("header", {}, title, drawDivisionChoice(divisions, division)),
    html("p.subtitle.dim", {}, joinText(countText(parts.length, noun), cutWords[division.cut ?? ""],
      exchange?.sampled && `${countText(exchange.sampled, "key")} sampled`,
      exchange?.sampled && noun === "part" && countText(exchange.buckets, "bucket"), inIteration && "latest step")),
    html("div.room", { id: "parts-room" }, drawPartChart(parts, allSeries, selected, description)),
    html("p.legend", {},
      parts.length > (widthOf("parts-room") - axisWidth) / leastColumnWidth
        && html("span", {}, html("i.swatch.range"), "smallest to largest of a run of parts"),
      html("span", {}, html("i.stroke.mean"), "mean"),
      allSeries.some((series) => series.predicted) && html("span", {}, html("i.stroke.predicted"), "what the sample predicted")),
    html("p.readout", { id: "part-readout" }, html("b", {}, `${noun} ${selected}`), " ", description),
    exchange && drawHotKeys(exchange),
    html("button.link.more", { id: "list-parts", "aria-expanded": state.table, on: { click: () => setState({ table: !state.table }) } },
      `${state.table ? "Hide" : "List"} the ${noun}s`),
    state.table && drawPartTable(parts, selected));
}

/** @param {Division[]} divisions @param {Division} chosen */
function drawDivisionChoice(divisions, chosen) {
  if (divisions.length <= 2) {
    return html("div.switch", { role: "group", "aria-label": "Exchange or output" },
      divisions.map(({ node, title }) => toggle(title, node === chosen.node, { division: node, part: -1 })));
  }
  const change = (/** @type {Event} */ event) => setState({ division: Number(/** @type {HTMLSelectElement} */ (event.target).value), part: -1 });
  return html("select", { "aria-label": "Exchange or output", on: { change } }, divisions.map(({ node, title }) =>
    html("option", { id: `division-${node}`, value: node, selected: node === chosen.node ? "" : undefined }, title)));
}

/** @param {Part[]} parts @returns {Series[]} */
function seriesOf(parts) {
  const column = (/** @type {"rows" | "bytes" | "merged" | "predicted"} */ field) =>
    (parts.some((part) => part[field]) ? parts.map((part) => part[field] ?? 0) : undefined);
  const [merged, bytes, predicted] = [column("merged"), column("bytes"), column("predicted")];
  const rows = parts.map((part) => part.rows);
  return [
    { name: "Rows", values: rows, predicted: merged ? undefined : predicted, format: compactText, height: merged ? 52 : 104 },
    ...(merged ? [{ name: "Records after Combine", values: merged, predicted, format: compactText, height: 52 }] : []),
    ...(bytes ? [{ name: "Bytes", values: bytes, predicted: undefined, format: byteText, height: 40 }] : []),
  ];
}

/** @param {Part[]} parts @param {number} index */
function partText(parts, index) {
  const { from, rows, bytes, merged, predicted } = parts[index];
  const next = parts.slice(index + 1).find((part) => part.from)?.from;
  return joinText(from && `from ${from.join(", ")}${next ? ` up to ${next.join(", ")}` : ""}`, countText(rows, "row"),
    merged && `${exactText(merged)} after Combine`, predicted && `${exactText(predicted)} predicted`, bytes && byteText(bytes));
}

/** @param {number} share @param {string} [kind] */
function drawMeter(share, kind) {
  return svg("svg.meter", { class: kind, "aria-hidden": true },
    svg("rect.track", { width: "100%", height: "100%", rx: 3 }),
    svg("rect.fill", { width: `${clamp(100 * share, 0, 100)}%`, height: "100%", rx: 3 }));
}

/** @param {string} kind @param {string[]} headings @param {Element[]} rows */
function drawTable(kind, headings, rows) {
  return html("table", { class: kind },
    html("thead", {}, html("tr", {}, headings.map((heading) => html("th", { scope: "col" }, heading)))), html("tbody", {}, rows));
}

/** @param {string[] | undefined} key */
function keyCell(key) {
  return html("td.key", { title: key?.join(", ") }, html("bdi", {}, key?.join(", ")));
}

/** @param {Exchange} exchange */
function drawHotKeys({ hotKeys, rows, parts }) {
  return hotKeys?.length && drawTable("hot-keys", ["Heaviest keys", "Share", "", "Rows"], hotKeys.map((hot) => html("tr", {},
    keyCell(hot.key),
    html("td", {}, drawMeter(hot.rows / rows, classes({ heavy: hot.rows * parts.length >= 2 * rows }))),
    html("td", {}, percentText(hot.rows / rows)),
    html("td", {}, exactText(hot.rows)))));
}

/** Lists the page of parts that has the selected one. @param {Part[]} parts @param {number} selected */
function drawPartTable(parts, selected) {
  const first = selected - (selected % tableRows);
  const shown = parts.slice(first, first + tableRows);
  const counts = /** @type {const} */ ([["rows", "Rows"], ["merged", "Combined"], ["predicted", "Predicted"], ["bytes", "Bytes"]])
    .filter(([field]) => field === "rows" || parts.some((part) => part[field]));
  /** @param {string} label @param {number} part */
  const turn = (label, part) => {
    const possible = part >= 0 && part < parts.length;
    return html("button.toggle", { "aria-disabled": !possible, on: { click: () => possible && setState({ part }) } }, label);
  };
  return [
    drawTable("parts", ["Part", "From key", ...counts.map(([, heading]) => heading)], shown.map((part, offset) =>
      html("tr", { class: classes({ selected: first + offset === selected }) },
        html("td", {}, String(first + offset)), keyCell(part.from), counts.map(([field]) => html("td", {}, exactText(part[field] ?? 0)))))),
    parts.length > tableRows && html("p.pager", {}, turn("Previous", first - tableRows), turn("Next", first + tableRows)),
  ];
}
