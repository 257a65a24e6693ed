// Figures and names as people read them.

const exactFormat = new Intl.NumberFormat("en");
const compactFormat = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

/** @param {number} count */
const exactText = (count) => exactFormat.format(Math.round(count));
/** @param {number} count */
const compactText = (count) => (count < 10000 ? exactText(count) : compactFormat.format(count));
/** @param {number} count @param {string} noun */
const countText = (count, noun, format = exactText) => `${format(count)} ${noun}${count === 1 ? "" : "s"}`;
/** @param {number} share */
const percentText = (share) => `${share < 0.0995 ? Number((100 * share).toPrecision(2)) : Math.round(100 * share)}%`;
/** Joins the pieces that there are. @param {...(string | number | false | undefined)} pieces */
const joinText = (...pieces) => pieces.filter(Boolean).join(" · ");

/** @param {number} bytes */
function byteText(bytes) {
  const units = ["B", "kB", "MB", "GB", "TB", "PB"];
  let power = 0;
  for (; bytes >= 999.5 && power < units.length - 1; power++) bytes /= 1000;
  return `${bytes.toFixed(power > 0 && bytes < 9.95 ? 1 : 0)} ${units[power]}`;
}

/** @param {number} seconds */
function durationText(seconds) {
  const whole = Math.round(seconds);
  const twoDigits = (/** @type {number} */ n) => String(Math.floor(n) % 60).padStart(2, "0");
  if (seconds < 0.00995) return `${Number((seconds * 1000).toFixed(1))} ms`;
  if (seconds < 0.9995) return `${Math.round(seconds * 1000)} ms`;
  if (seconds < 59.95) return `${seconds.toFixed(seconds < 9.995 ? 2 : 1)} s`;
  if (whole < 3600) return `${Math.floor(whole / 60)} min ${twoDigits(whole)} s`;
  return `${Math.floor(whole / 3600)} h ${twoDigits(whole / 60)} min`;
}

const ruler = /** @type {CanvasRenderingContext2D} */ (document.createElement("canvas").getContext("2d"));
const fontFamily = getComputedStyle(document.documentElement).fontFamily;

/** @param {string} text */
function textWidth(text, font = "11px") {
  ruler.font = `${font} ${fontFamily}`;
  return ruler.measureText(text).width;
}

/** Shortens text to a width, which SVG cannot do itself. @param {string} text @param {number} width */
function fitText(text, width, font = "11px") {
  if (textWidth(text, font) <= width) return text;
  const letters = [...text].slice(0, width / 3);
  while (letters.length > 1 && textWidth(`${letters.join("")}…`, font) > width) letters.pop();
  return `${letters.join("")}…`;
}
