// The timeline card: each thread's tasks and the memory in use on one time axis, and the stages.

const memoryHeight = 56;

/** @param {number} stage */
const stageColor = (stage) => `color-${stage % 8}`;

/** @param {JobView} view */
function drawTimeline(view) {
  const { profile } = view;
  const width = widthOf("timeline-room");
  const end = Math.max(profile.seconds, 1e-4);
  const x = (/** @type {number} */ time) => axisWidth + (Math.min(time, end) / end) * (width - axisWidth);
  const lanes = drawLanes(profile, x, width);
  const floor = lanes.height + 26 + memoryHeight;
  const ticks = tickTimes(end, (width - axisWidth) / 90);
  const description = `Tasks on ${countText(profile.lanes.length, "thread")} and memory over ${durationText(end)}. The table lists the stages.`;
  return html("section.card", { id: "timeline", "aria-labelledby": "timeline-title" },
    html("header", {}, html("h2", { id: "timeline-title" }, "Timeline")),
    html("div.room", { id: "timeline-room" }, svg("svg.chart", { width, height: floor + 20, role: "img", "aria-label": description },
      lanes.content,
      drawMemory(view, x, floor, width),
      svg("path.floor", { d: `M${axisWidth} ${floor + 0.5}H${width}${ticks.map((time) => `M${x(time)} ${floor}v4`).join("")}` }),
      ticks.map((time) => x(time) < width - 24 && svg("text.tick", { x: x(time), y: floor + 16 }, tickText(time))))),
    profile.stages.length > 0 && html("div.stages", {}, drawStages(view)));
}

/** Returns round times from 0 to an end. @param {number} end @param {number} most */
function tickTimes(end, most) {
  const least = end / Math.max(most, 2);
  const unit = least > 3600 ? 3600 : least > 30 ? 60 : 10 ** Math.floor(Math.log10(least));
  const step = unit * ([1, 2, 5, 10, 30, 60].find((factor) => factor * unit >= least) ?? Math.ceil(least / unit));
  return Array.from({ length: Math.floor(end / step) + 1 }, (_, index) => index * step);
}

/** @param {number} time */
function tickText(time) {
  return time ? durationText(time).replace(/\.0+ | 00 \w+$/, " ").replace(/(\.\d)0 /, "$1 ") : "0";
}

/** @param {Profile} profile @param {(time: number) => number} x @param {number} width */
function drawLanes(profile, x, width) {
  const pitch = clamp(Math.floor(280 / profile.lanes.length), 4, 20);
  let top = 0;
  const content = profile.lanes.map((lane, index) => {
    const heading = !index || lane.worker !== profile.lanes[index - 1].worker;
    top += heading ? (index ? 24 : 17) : 0;
    const [y, height] = [top, pitch - (pitch > 8 ? 3 : 1)];
    top += pitch;
    /** @type {Map<number, string[]>} */
    const byStage = new Map();
    for (const { stage, start, end } of lane.spans ?? []) {
      const length = x(end) - x(start);
      pushTo(byStage, stage, `M${x(start).toFixed(1)} ${y}h${(length > 4 ? length - 1 : Math.max(length, 0.5)).toFixed(1)}v${height}H${x(start).toFixed(1)}z`);
    }
    return svg("g.lane", {},
      heading && svg("text.title", { y: y - 7 }, fitText(lane.worker ? `Worker ${lane.worker}` : "Tasks on each thread", width, "600 11px")),
      lane.thread % Math.ceil(12 / pitch) === 0 && svg("text.axis", { x: axisWidth - 8, y: y + height / 2 + 4 }, String(lane.thread)),
      svg("rect.track", { x: axisWidth, y, width: width - axisWidth, height }),
      [...byStage].map(([stage, spans]) => svg("path.tasks", {
        class: classes({ [stageColor(stage)]: true, faded: state.stage >= 0 && state.stage !== stage }), d: spans.join(""),
        on: { click: () => selectStage(stage) },
      }, svg("title", {}, profile.stages[stage]?.name))));
  });
  return { content, height: top };
}

/** @param {JobView} view @param {(time: number) => number} x @param {number} floor @param {number} width */
function drawMemory({ profile: { memory, memoryLimit }, verdict: { peakMemory } }, x, floor, width) {
  // A limit far above the peak would flatten the curve, so then it is only named.
  const limitShows = memoryLimit > 0 && memoryLimit <= 12 * peakMemory;
  const ceiling = Math.max(peakMemory, limitShows ? memoryLimit : 1);
  const y = (/** @type {number} */ bytes) => floor - (bytes / ceiling) * (memoryHeight - 4);
  const curve = memory.map(({ time, bytes }) => `${x(time).toFixed(1)} ${y(bytes).toFixed(1)}`).join("L");
  const top = floor - memoryHeight - 6;
  return svg("g.memory", {},
    svg("text.title", { y: top }, "Memory"),
    memory.length > 0 && [
      svg("text.ratio", { x: width, y: top }, joinText(`peak ${byteText(peakMemory)}`,
        memoryLimit && `${percentText(peakMemory / memoryLimit)} of the ${byteText(memoryLimit)} limit`)),
      svg("text.axis", { x: axisWidth - 8, y: y(ceiling) + 8 }, byteText(ceiling)),
      svg("path.area", { d: `M${x(memory[0].time)} ${floor}L${curve}V${floor}z` }),
      svg("path.curve", { d: `M${curve}h1` }),
      limitShows && svg("path.limit", { d: `M${axisWidth} ${y(memoryLimit)}H${width}` }),
    ]);
}

/** @param {number} stage */
function selectStage(stage) {
  setState({ stage: state.stage === stage ? -1 : stage, pass: "" });
}

/** @param {JobView} view */
function drawStages({ profile, paces }) {
  return drawTable("stage-list", ["Stage", "Share of time", "Time", "Tasks"], profile.stages.map((stage, index) => {
    const pace = stage.running && paces?.[index];
    const input = profile.optimized.nodes.find(({ id }) => id === stage.nodes?.[0])?.details?.find((line) => line.startsWith("reads "));
    return html("tr", { class: classes({ [stageColor(index)]: true, selected: state.stage === index }) },
      html("td", {}, html("button.stage", { id: `stage-${index}`, title: stage.name, "aria-pressed": state.stage === index, on: { click: () => selectStage(index) } },
        html("i.swatch"), html("span", {}, stage.name),
        html("small.dim", {}, joinText(input?.replace(/^reads (.*[/\\](?=.))?/, ""), stage.runs > 1 && `${exactText(stage.runs)} runs`)))),
      html("td", {}, pace ? html("span.progress", {}, progressText(stage, pace)) : drawMeter(stage.seconds / profile.seconds)),
      html("td", {}, durationText(stage.seconds)),
      html("td", {}, exactText(stage.tasks)));
  }));
}
