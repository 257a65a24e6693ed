// The horizontal half of the layout: the order of each layer's slots, and their places.

/** Orders the layers for few crossings. Sorting gets stuck easily, so it starts from several shuffles. @param {Slot[][]} layers */
function orderLayers(layers) {
  const number = (/** @type {Slot[]} */ layer) => layer.forEach((slot, index) => (slot.x = (index + 0.5) / layer.length));
  /** @param {Slot} slot @param {Link} link */
  const place = (slot, link) => slot.x + portOffset(slot, link) / 1e7;
  const crossings = () => sum(layers.map((layer) => {
    const links = layer.flatMap((slot) => slot.outs).map((link) => [place(link.from, link), place(link.to, link)]);
    return sum(links.map((a) => links.filter((b) => a[0] < b[0] && a[1] > b[1]).length));
  }));
  let seed = 1; // fixed, so that a plan always looks the same
  const shuffle = (/** @type {Slot} */ slot) => (slot.x = (seed = (seed * 48271) % 2147483647) / 2147483647);
  layers.forEach(number);
  let best = { count: crossings(), layers: layers.map((layer) => [...layer]) };
  const sweeps = clamp(Math.floor(12000 / layers.flat().length), 8, 120);
  for (let sweep = 0; sweep < sweeps && best.count > 0; sweep++) {
    const down = sweep % 2 === 0;
    // Slots whose neighbours tie then fall in a new order.
    if (sweep > 0 && sweep % 4 === 0) layers.flat().forEach(shuffle);
    for (const layer of down ? layers : [...layers].reverse()) {
      layer.sort((a, b) => a.x - b.x);
      for (const slot of layer) {
        const places = down ? slot.ins.map((link) => place(link.from, link)) : slot.outs.map((link) => place(link.to, link));
        if (places.length) slot.x = sum(places) / places.length;
      }
      number(layer.sort((a, b) => a.x - b.x));
    }
    const count = crossings();
    if (count < best.count) best = { count, layers: layers.map((layer) => [...layer]) };
  }
  layers.splice(0, layers.length, ...best.layers);
}

/** Returns the least distance between the axes of two neighbours. @param {Slot} left @param {Slot} right */
function separation(left, right) {
  return left.right + right.left + (left.arrow && right.arrow ? 12 : 20);
}

/**
 * Returns the places, in order and some gaps apart, that are nearest to the wanted ones: neighbours that
 * would collide are pooled, and move together.
 * @param {{want: number, weight: number, gap: number}[]} wishes gap is to the one before
 */
function spread(wishes) {
  /** @type {{total: number, weight: number, count: number}[]} */
  const pools = [];
  let offset = 0;
  const offsets = wishes.map(({ want, weight, gap }) => {
    offset += gap;
    const pool = { total: (want - offset) * weight, weight, count: 1 };
    for (let last; (last = pools.at(-1)) && last.total / last.weight > pool.total / pool.weight; pools.pop()) {
      pool.total += last.total;
      pool.weight += last.weight;
      pool.count += last.count;
    }
    pools.push(pool);
    return offset;
  });
  return pools.flatMap((pool) => Array(pool.count).fill(pool.total / pool.weight)).map((start, i) => start + offsets[i]);
}

/** Pulls linked slots into line. Later rounds pull hardest on links that are nearly straight, so that most end up so.
 * @param {Slot[][]} layers */
function placeAcross(layers) {
  for (let round = 0; round < 240; round++) {
    for (const layer of round % 2 ? [...layers].reverse() : layers) {
      const places = spread(layer.map((slot, index) => {
        let [total, weight] = [slot.x * 1e-6, 1e-6];
        for (const link of [...slot.ins, ...slot.outs]) {
          const other = link.from === slot ? link.to : link.from;
          const want = other.x + portOffset(other, link) - portOffset(slot, link);
          const pull = (slot.arrow && other.arrow ? 4 : 1) / (round < 80 ? 1 : Math.abs(want - slot.x) + (240 - round) / 8);
          total += want * pull;
          weight += pull;
        }
        return { want: total / weight, weight, gap: index ? separation(layer[index - 1], slot) : 0 };
      }));
      layer.forEach((slot, index) => (slot.x = places[index]));
    }
  }
}

/** Moves each chain of slots that does not branch onto one vertical line, as far as its neighbours leave room.
 * @param {Slot[][]} layers */
function straighten(layers) {
  /** @param {(slot: Slot) => unknown} joins */
  const chainsOf = (joins) => {
    const isRigid = (/** @type {Link} */ { from, to }) => from.outs.length === 1 && to.ins.length === 1 && joins(from) && joins(to);
    return layers.flat().filter((slot) => joins(slot) && !slot.ins.some(isRigid)).map((slot) => {
      const chain = [slot];
      while (slot.outs.some(isRigid)) chain.push((slot = slot.outs[0].to));
      return chain;
    });
  };
  // Shapes line up with their edges first. Then edges alone slide along the shapes, to lose what bends they can.
  const [whole, edges] = [chainsOf((slot) => !slot.inner), chainsOf((slot) => slot.arrow)];
  const neighbours = new Map(layers.flatMap((layer) => layer.map((slot, index) => [slot, [layer[index - 1], layer[index + 1]]])));
  for (const chain of [...whole, ...whole, ...edges, ...edges]) {
    for (let start = 0, end = 0; start < chain.length; start = end) {
      let [low, high] = [-Infinity, Infinity];
      for (; end < chain.length; end++) {
        const [left, right] = neighbours.get(chain[end]) ?? [];
        const least = Math.max(low, left ? left.x + separation(left, chain[end]) : low);
        const most = Math.min(high, right ? right.x - separation(chain[end], right) : high);
        if (least > most + 0.01 && end > start) break;
        [low, high] = [least, most];
      }
      const run = chain.slice(start, end);
      const x = clamp(bestLine(run), low, high);
      for (const slot of run) slot.x = x;
    }
  }
}

/** Returns the place for a run of slots: its median, moved to where its ends need no bend. @param {Slot[]} run */
function bestLine(run) {
  const [first, last] = [run[0], run[run.length - 1]];
  let x = run.map((slot) => slot.x).sort((a, b) => a - b)[run.length >> 1];
  const ends = [...(first.arrow ? first.ins : []), ...(last.arrow ? last.outs : [])]
    .map((link) => ({ link, other: link.to === first ? link.from : link.to }));
  for (const { link, other } of ends.sort((a, b) => Number(!!a.other.inner) - Number(!!b.other.inner))) {
    const reach = other.shape === undefined ? 0 : other.left - cornerRoom;
    const port = other.x + portOffset(other, link);
    x = clamp(x, port - reach, port + reach);
  }
  return x;
}
