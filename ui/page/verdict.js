// The top of the page: the job's state, its main figures, and what stands out.

/** @param {View} view */
function drawMasthead({ profile, live }) {
  const workers = new Set(profile?.lanes.flatMap((lane) => lane.worker || [])).size;
  const threads = Math.max(profile?.threads ?? 0, profile?.lanes.length ?? 0);
  const status = profile?.state ?? "waiting";
  return html("header.masthead", {},
    svg("svg.logo", { viewBox: "0 0 16 16", "aria-hidden": true }, svg("path", { d: "M1 2h5L4 14H1zM8 2h3L9 14H6zM13 2h2v12h-4z" })),
    html("h1", {}, profile?.name ?? "cleave"),
    html("span.status", { class: status, role: "status" }, status),
    html("span.setup.dim", {}, joinText(workers && countText(workers, "worker"), threads && countText(threads, "thread"),
      profile?.memoryLimit && `${byteText(profile.memoryLimit)} memory limit`)),
    live && profile && !state.offline && html("a", { href: `${location.pathname.replace(/\/+$/, "")}/profile.json` }, "JSON"));
}

/** @param {JobView} view */
function drawVerdict(view) {
  const { profile, verdict } = view;
  /** @param {string} kind @param {string} title @param {Content} text */
  const notice = (kind, title, text) => html("p.notice", { class: kind }, html("b", {}, title), html("span", {}, text));
  return html("section", { id: "verdict", "aria-label": "Verdict" },
    state.offline && profile.state === "running" && notice("warning", "No answer", "The program has ended or cannot be reached. This is the last that it reported."),
    profile.state === "failed" && notice("error", "Failed", profile.error),
    profile.state === "cancelled" && notice("warning", "Cancelled", "The figures are those of the work that was done until then."),
    profile.state === "planned" ? notice("info", "Plan only", "The job has not run, so there are no figures.") : drawTiles(view),
    verdict.findings.map((finding) => notice("warning", "Why", finding)),
    profile.warnings?.map(({ text, count }) => notice("warning", "Warning", [text, count && ` (${countText(count, "record")})`])));
}

/** @param {JobView} view */
function drawTiles({ profile, verdict, paces }) {
  /** @param {string} id @param {string} title @param {Content} value @param {string} note @param {unknown} [alarm] */
  const tile = (id, title, value, note, alarm) => html("div.tile", { id, class: classes({ alarm }) },
    html("dt", {}, title), html("dd.value", {}, value), html("dd.note", { title: note }, note));
  const { balance, hot } = verdict;
  const slowest = profile.stages[verdict.slowest];
  const running = profile.stages.findIndex((stage) => stage.running);
  const rowRate = `${compactText(verdict.rowsPerSecond)} rows/s`;
  const lacking = profile.state === "running" ? "not known yet" : "";
  return html("dl.tiles", {},
    tile("time", "Time", durationText(profile.seconds), running >= 0 && paces ? `stage ${running + 1}: ${progressText(profile.stages[running], paces[running])}`
      : joinText(countText(profile.inputRows, "row", compactText), profile.inputBytes && byteText(profile.inputBytes)) + " read"),
    tile("throughput", "Throughput", profile.inputBytes ? `${byteText(verdict.bytesPerSecond)}/s` : rowRate, profile.inputBytes ? rowRate : "of input"),
    tile("slowest", "Slowest stage", slowest ? [durationText(slowest.seconds), html("small", {}, percentText(slowest.seconds / profile.seconds))] : "–",
      slowest?.name ?? "none has started"),
    tile("skew", "Largest part ÷ mean", balance ? [balance.skew.toFixed(2), drawSparkline(balance.sizes)] : "–",
      balance ? `${balance.unit} of ${countText(balance.sizes.length, "part")}` : lacking || "no parts to compare", balance?.uneven),
    tile("spilled", "Spilled to disk", profile.spilledBytes ? byteText(profile.spilledBytes) : "none",
      verdict.peakMemory ? `memory peaked at ${byteText(verdict.peakMemory)}` : "", profile.spilledBytes),
    hot && tile("hot", "Hot key", html("bdi", { title: hot.key }, hot.key),
      `${percentText(hot.share)} of the rows (${compactText(hot.rows)})`, balance?.uneven));
}

/** @param {Stage} stage @param {Pace} pace */
function progressText(stage, pace) {
  return joinText(pace.fraction >= 0 ? `${Math.floor(100 * pace.fraction)}%` : byteText(stage.doneBytes),
    pace.secondsLeft >= 0 && `${pace.secondsLeft < 59 ? `${Math.ceil(pace.secondsLeft)} s` : durationText(pace.secondsLeft)} left`);
}

/** @param {number[]} sizes */
function drawSparkline(sizes) {
  const peaks = columnsOf(sizes, 24).map(largest);
  const top = largest(peaks);
  return svg("svg.sparkline", { viewBox: `0 0 ${peaks.length} 1`, preserveAspectRatio: "none", "aria-hidden": true },
    svg("path", { d: peaks.map((peak, index) => `M${index} 1v${peak && -Math.max(peak / top, 0.08)}h.75V1z`).join("") }));
}

/** @param {Profile} profile */
function drawNotes({ notes = [], counters = {} }) {
  const counts = Object.entries(counters).map(([name, count]) => fact(name, exactText(count)));
  return notes.length + counts.length > 0 && html("section.card", { id: "notes", "aria-labelledby": "notes-title" },
    html("header", {}, html("h2", { id: "notes-title" }, counts.length ? "Notes and counters" : "Notes")),
    notes.map((note) => html("p.note", {}, note)), drawFacts(counts));
}
