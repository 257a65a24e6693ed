// A chart with a bar for each part. Where parts are too many, a bar stands for a run of them.

const axisWidth = 52;
const leastColumnWidth = 3;

/** Divides values into at most some runs of about equal length. @template T @param {T[]} values @param {number} most */
function columnsOf(values, most) {
  const count = Math.min(values.length, Math.max(Math.floor(most), 1));
  const edge = (/** @type {number} */ column) => Math.ceil((column * values.length) / count);
  return Array.from({ length: count }, (_, column) => values.slice(edge(column), edge(column + 1)));
}

/**
 * @typedef {object} Series
 * @property {string} name
 * @property {number[]} values
 * @property {number[] | undefined} predicted
 * @property {(value: number) => string} format
 * @property {number} height
 */

/** @param {Series} series @param {number} top @param {number} width @param {number} selected the part */
function drawSeries({ name, values, predicted, format, height }, top, width, selected) {
  const most = (width - axisWidth) / leastColumnWidth;
  const columns = columnsOf(values, most);
  // Where a bar is a run of parts, its largest part is the one that shows.
  const guesses = predicted && columnsOf(predicted, most).map((run, i) => run[columns[i].indexOf(largest(columns[i]))]);
  const [peak, mean] = [largest(values), sum(values) / values.length];
  const ceiling = Math.max(peak, largest(guesses ?? []), 1);
  const step = (width - axisWidth) / columns.length;
  const barWidth = Math.min(step > 8 ? step * 0.78 : step - 0.6, 96);
  const floor = top + 20 + height;
  const y = (/** @type {number} */ value) => floor - (value / ceiling) * height;
  const x = (/** @type {number} */ column) => axisWidth + (column + 0.5) * step - barWidth / 2;
  const bar = (/** @type {number} */ value, /** @type {number} */ column) =>
    `M${x(column)} ${floor}V${value ? Math.min(y(value), floor - 1) : floor}h${barWidth}V${floor}z`;
  /** @param {(value: number) => boolean} wanted */
  const peaks = (wanted) => columns.map(largest).map((value, column) => (wanted(value) ? bar(value, column) : "")).join("");
  const isHeavy = (/** @type {number} */ value) => value >= 2 * mean;
  const selectedColumn = Math.floor((selected * columns.length) / values.length);
  const binned = columns.length < values.length;
  // Thin bars would hide a cursor behind them.
  const thin = step <= 8;
  const cursor = svg("rect.cursor", {
    x: axisWidth + selectedColumn * step, y: floor - height - 3, width: step, height: height + 3, rx: Math.min(3, step / 4),
  });
  return svg("g.series", { class: classes({ binned, thin }) },
    !thin && cursor,
    svg("text.title", { y: top + 10 }, name),
    svg("text.ratio", { x: width, y: top + 10 }, values.length > 1 && mean > 0 && `largest ÷ mean ${(peak / mean).toFixed(2)}`),
    svg("text.axis", { x: axisWidth - 8, y: y(peak) + 4 }, format(peak)),
    y(mean) - y(peak) > 12 && floor - y(mean) > 2 && svg("text.axis", { x: axisWidth - 8, y: y(mean) + 4 }, format(mean)),
    svg("path.bars", { d: peaks((value) => !isHeavy(value)) }),
    svg("path.bars.heavy", { d: peaks(isHeavy) }),
    binned && svg("path.least", { d: columns.map((run, column) => bar(Math.min(...run), column)).join("") }),
    thin && cursor,
    svg("path.floor", { d: `M${axisWidth} ${floor + 0.5}H${width}` }),
    svg("path.mean", { d: `M${axisWidth} ${y(mean)}H${width}` }),
    guesses && svg("path.predicted", { d: guesses.map((value, column) => `M${x(column)} ${y(value)}h${barWidth}`).join("") }));
}

/**
 * Writes each part's first key where it starts, or as many of them as fit. Long keys take two rows by turns.
 * @param {Part[]} parts @param {number} top @param {number} width
 */
function drawBoundaries(parts, top, width) {
  const step = (width - axisWidth) / parts.length;
  const every = step >= 30 ? 1 : Math.ceil(64 / step);
  const known = parts.some((part) => part.from);
  const texts = parts.flatMap((part, index) => (index % every ? [] : known ? part.from?.join(", ") ?? "" : String(index)));
  const rows = texts.length > 1 && texts.some((text) => textWidth(text) > every * step - 6) ? 2 : 1;
  const content = svg("g.boundaries", {},
    svg("text.axis", { x: axisWidth - 8, y: top + 16 }, known ? "from" : "part"),
    texts.map((text, index) => {
      const [x, drop] = [axisWidth + index * every * step, 16 + 16 * (index % rows)];
      const room = Math.min(rows * every * step, width - x) - 6;
      return room > 20 && [
        svg("path.floor", { d: `M${x + 0.5} ${index % rows ? top + 20 : top}V${top + drop + 3}` }),
        svg("text.key", { x: x + 4, y: top + drop }, fitText(text, room)),
      ];
    }));
  return { content, bottom: top + 16 * rows + 10 };
}

/**
 * Draws some series over one axis of parts. The pointer and the arrow keys select a part.
 * @param {Part[]} parts @param {Series[]} allSeries @param {number} selected @param {string} description of that part
 */
function drawPartChart(parts, allSeries, selected, description) {
  const width = widthOf("parts-room");
  let top = 0;
  const charts = allSeries.map((series) => {
    const chart = drawSeries(series, top, width, selected);
    top += series.height + 30;
    return chart;
  });
  const boundaries = drawBoundaries(parts, top - 10, width);
  const select = (/** @type {number} */ part) => part !== selected && setState({ part: clamp(part, 0, parts.length - 1) });
  /** @param {MouseEvent} event */
  const point = (event) => {
    const left = /** @type {Element} */ (document.getElementById("parts-chart")).getBoundingClientRect().left + axisWidth;
    const columns = columnsOf(allSeries[0].values, (width - axisWidth) / leastColumnWidth);
    const column = clamp(Math.floor(((event.clientX - left) / (width - axisWidth)) * columns.length), 0, columns.length - 1);
    select(Math.ceil((column * parts.length) / columns.length) + columns[column].indexOf(largest(columns[column])));
  };
  /** @param {KeyboardEvent} event */
  const keydown = (event) => {
    const page = Math.ceil(parts.length / 20);
    const move = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1, PageDown: -page, PageUp: page, Home: -parts.length, End: parts.length }[event.key];
    if (!move || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    select(selected + move);
  };
  return svg("svg.chart", {
    id: "parts-chart", width, height: boundaries.bottom, tabindex: 0, role: "slider", "aria-label": "Part",
    "aria-valuemin": 0, "aria-valuemax": parts.length - 1, "aria-valuenow": selected, "aria-valuetext": description,
    on: { pointermove: point, click: point, keydown },
  }, charts, boundaries.content);
}
