// Lays out a plan from top to bottom in layers. Operators take the even layers and edge labels the odd ones, and an
// edge has a slot in every layer that it crosses, so nothing overlaps. An iteration is laid out by itself, and is
// one large slot in the layout around it; edges pass through its frame at ports.

/**
 * @typedef {{id: number, scope: number, width: number, height: number}} Shape scope is its iteration, or 0
 * @typedef {{from: number, to: number, labelWidth: number, labelHeight: number}} Arrow
 * @typedef {{x: number, y: number, width: number, height: number}} Box
 * @typedef {{x: number, top: number, bottom: number, label?: boolean}} Stretch a vertical piece of an arrow
 * @typedef {{width: number, height: number, boxes: Map<number, Box>, frames: Map<number, Box>,
 *   stretches: Map<Arrow, Stretch[]>, ports: Map<Arrow, number>}} Drawing
 *
 * @typedef {object} Slot
 * @property {number} layer
 * @property {number} x of its axis
 * @property {number} left its reach from the axis
 * @property {number} right
 * @property {number} height
 * @property {Link[]} ins
 * @property {Link[]} outs
 * @property {number} [shape]
 * @property {{id: number, drawing: Drawing}} [inner]
 * @property {Arrow} [arrow] the one that passes through
 * @typedef {{from: Slot, to: Slot, arrow: Arrow}} Link
 */

const framePadding = 14;
const cornerRoom = 12; // no arrow meets a shape nearer to its corner

/**
 * @param {Shape[]} shapes each after those that point to it
 * @param {Arrow[]} arrows
 * @param {Map<number, number>} outerScopes the scope around each iteration
 * @returns {Drawing}
 */
function layOut(shapes, arrows, outerScopes, scope = 0) {
  /** The slot that holds each shape in this scope, however deeply. @type {Map<number, Slot>} */
  const slotOf = new Map();
  /** @type {Map<number, Slot>} */
  const frames = new Map();
  for (const shape of shapes) {
    if (shape.scope === scope) {
      slotOf.set(shape.id, newSlot({ shape: shape.id, left: shape.width / 2, right: shape.width / 2, height: shape.height }));
      continue;
    }
    let id = shape.scope;
    while (id && outerScopes.get(id) !== scope) id = outerScopes.get(id) ?? 0;
    if (!id) continue;
    let frame = frames.get(id);
    if (!frame) {
      const drawing = layOut(shapes, arrows, outerScopes, id);
      frame = newSlot({ inner: { id, drawing }, left: drawing.width / 2, right: drawing.width / 2, height: drawing.height });
      frames.set(id, frame);
    }
    slotOf.set(shape.id, frame);
  }
  const layers = fillLayers(slotOf, arrows.filter((arrow) => slotOf.get(arrow.from) !== slotOf.get(arrow.to)));
  orderLayers(layers);
  placeAcross(layers);
  straighten(layers);
  return placeDown(layers, scope ? framePadding : 2);
}

/** @param {Partial<Slot>} fields @returns {Slot} */
function newSlot(fields) {
  return { layer: 0, x: 0, left: 0, right: 0, height: 0, ins: [], outs: [], ...fields };
}

/** @param {Map<number, Slot>} slotOf @param {Arrow[]} arrows */
function fillLayers(slotOf, arrows) {
  // A frame takes the place of its last shape, which is after all that it reads.
  const slots = [...new Set([...slotOf.values()].reverse())].reverse();
  const ends = arrows.map((arrow) => ({ arrow, from: slotOf.get(arrow.from), to: slotOf.get(arrow.to) }));
  for (const slot of slots) {
    slot.layer = largest(ends.filter(({ to }) => to === slot).map(({ from }) => (from?.layer ?? 0) + 2));
  }
  // A slot with more edges out than in moves down to its readers, which shortens the edges overall.
  for (const slot of [...slots].reverse()) {
    const readers = ends.flatMap(({ from, to }) => (from === slot && to ? [to.layer] : []));
    if (readers.length > ends.filter(({ to }) => to === slot).length) slot.layer = Math.min(...readers) - 2;
  }
  const last = largest(slots.map((slot) => slot.layer));
  for (const { arrow, from, to } of ends) {
    const [top, bottom] = [from?.layer ?? -1, to?.layer ?? last + 2];
    const labelLayer = to?.shape === undefined ? -1 : bottom - 1 - 2 * Math.floor((bottom - top) / 4);
    let above = from;
    for (let layer = top + 1; layer <= bottom; layer++) {
      let slot = to;
      if (layer < bottom) {
        slot = newSlot({ layer, arrow, ...(layer === labelLayer && { right: arrow.labelWidth, height: arrow.labelHeight }) });
        slots.push(slot);
      }
      if (above && slot) {
        const link = { from: above, to: slot, arrow };
        above.outs.push(link);
        slot.ins.push(link);
      }
      above = slot;
    }
  }
  /** @type {Slot[][]} */
  const layers = Array.from({ length: last + 2 }, () => []);
  for (const slot of slots) layers[slot.layer].push(slot);
  return layers.filter((layer) => layer.length);
}

/** Returns where a link meets a slot, from the slot's axis. @param {Slot} slot @param {Link} link */
function portOffset(slot, link) {
  return slot.inner ? (slot.inner.drawing.ports.get(link.arrow) ?? slot.left) - slot.left : 0;
}

/** Returns where each link meets one side of a slot: straight across from its other end, as far as the slot reaches.
 * @param {Slot} slot @param {Link[]} links @returns {[Link, number][]} */
function attach(slot, links) {
  if (slot.shape === undefined) return links.map((link) => [link, slot.x + portOffset(slot, link)]);
  const otherX = (/** @type {Link} */ link) => (link.from === slot ? link.to : link.from).x;
  const sorted = [...links].sort((a, b) => otherX(a) - otherX(b));
  const [low, high] = [slot.x - slot.left + cornerRoom, slot.x + slot.right - cornerRoom];
  const gap = Math.min(12, (high - low) / links.length);
  const places = spread(sorted.map((link, index) =>
    ({ want: clamp(otherX(link), low + gap * index, high - gap * (links.length - 1 - index)), weight: 1, gap })));
  return sorted.map((link, index) => [link, places[index]]);
}

/** @param {Slot[][]} layers @param {number} padding @returns {Drawing} */
function placeDown(layers, padding) {
  const slots = layers.flat();
  const shift = padding - Math.min(...slots.map((slot) => slot.x - slot.left));
  for (const slot of slots) slot.x += shift;
  /** @type {Drawing} */
  const drawing = {
    width: largest(slots.map((slot) => slot.x + slot.right)) + padding, height: 0,
    boxes: new Map(), frames: new Map(), stretches: new Map(), ports: new Map(),
  };
  let top = layers[0]?.every((slot) => slot.arrow) ? 0 : padding;
  for (const layer of layers) {
    const bottom = top + largest(layer.map((slot) => slot.height));
    let slant = 0;
    for (const slot of layer) {
      record(drawing, slot, top, bottom);
      for (const [link, x] of attach(slot, slot.outs)) {
        const arrival = attach(link.to, link.to.ins).find(([other]) => other === link)?.[1] ?? x;
        slant = Math.max(slant, Math.abs(arrival - x));
      }
    }
    drawing.height = bottom + padding;
    top = bottom + Math.min(7 + Math.sqrt(slant) * 1.8, 56);
  }
  return drawing;
}

/** Adds what a slot holds to a drawing. @param {Drawing} drawing @param {Slot} slot @param {number} top @param {number} bottom */
function record(drawing, slot, top, bottom) {
  const box = { x: slot.x - slot.left, y: top, width: slot.left + slot.right, height: slot.height };
  if (slot.arrow) {
    pushTo(drawing.stretches, slot.arrow, { x: slot.x, top, bottom, label: slot.right > 0 });
    if (!slot.ins.length || !slot.outs.length) drawing.ports.set(slot.arrow, slot.x);
    return;
  }
  if (slot.shape !== undefined) {
    drawing.boxes.set(slot.shape, box);
    for (const [link, x] of attach(slot, slot.ins)) pushTo(drawing.stretches, link.arrow, { x, top, bottom: top });
  }
  if (slot.inner) {
    const inner = slot.inner.drawing;
    const moved = (/** @type {Box} */ { x, y, ...size }) => ({ x: x + box.x, y: y + top, ...size });
    drawing.frames.set(slot.inner.id, box);
    inner.frames.forEach((frame, id) => drawing.frames.set(id, moved(frame)));
    inner.boxes.forEach((shape, id) => drawing.boxes.set(id, moved(shape)));
    for (const [arrow, stretches] of inner.stretches) {
      for (const s of stretches) pushTo(drawing.stretches, arrow, { ...s, x: s.x + box.x, top: s.top + top, bottom: s.bottom + top });
    }
  }
  for (const [link, x] of attach(slot, slot.outs)) {
    pushTo(drawing.stretches, link.arrow, { x, top: top + slot.height, bottom });
  }
}
