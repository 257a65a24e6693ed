// Each update draws the whole page anew, off screen, and patch() copies the differences. Elements that stay
// keep their focus, scroll position and selected text. Strings only ever become text nodes or attribute values.

/** @typedef {Node | string | number | false | null | undefined} Leaf */
/** @typedef {Leaf | (Leaf | (Leaf | Leaf[])[])[]} Content */
/** @typedef {{click?: (event: MouseEvent) => void, pointermove?: (event: PointerEvent) => void,
 *   keydown?: (event: KeyboardEvent) => void, change?: (event: Event) => void}} Handlers */
/** @typedef {Record<string, string | number | boolean | undefined | Handlers> & {on?: Handlers}} Attributes */

/** @type {WeakMap<Node, Handlers | undefined>} */
const handlersOf = new WeakMap();

/** @param {(tag: string) => Element} create */
function builder(create) {
  /** @type {(spec: string, attributes?: Attributes, ...content: Content[]) => Element} spec is "tag.class.class" */
  return (spec, { on, ...attributes } = {}, ...content) => {
    const [tag, ...classes] = spec.split(".");
    const element = create(tag);
    const className = [...classes, attributes.class].filter(Boolean).join(" ");
    for (const [name, value] of Object.entries({ ...attributes, class: className || undefined })) {
      if (value !== undefined) element.setAttribute(name, String(value));
    }
    for (const leaf of /** @type {Leaf[]} */ (content.flat(3))) {
      if (leaf) element.append(typeof leaf === "number" ? String(leaf) : leaf);
    }
    handlersOf.set(element, on);
    return element;
  };
}

const html = builder((tag) => document.createElement(tag));
const svg = builder((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));

/** Returns the names of the flags that are set. @param {Record<string, unknown>} flags */
function classes(flags) {
  return Object.keys(flags).filter((name) => flags[name]).join(" ");
}

/** @param {Node} node */
function identity(node) {
  return node instanceof Element ? `${node.nodeName} ${node.id || node.classList[0]}` : node.nodeName;
}

/** Makes an element's children equal to those of another. @param {Node} shown @param {Node} wanted */
function patch(shown, wanted) {
  /** @type {Map<string, ChildNode[]>} */
  const spare = new Map();
  for (const child of [...shown.childNodes].reverse()) pushTo(spare, identity(child), child);
  const children = [...wanted.childNodes].map((child) => {
    const kept = spare.get(identity(child))?.pop();
    if (kept) update(kept, child);
    return kept ?? child;
  });
  for (const child of [...spare.values()].flat()) child.remove();
  let next = shown.firstChild;
  for (const child of children) {
    if (child === next) next = child.nextSibling;
    else shown.insertBefore(child, next);
  }
}

/** @param {Node} shown @param {Node} wanted */
function update(shown, wanted) {
  if (!(shown instanceof Element && wanted instanceof Element)) {
    if (shown.nodeValue !== wanted.nodeValue) shown.nodeValue = wanted.nodeValue;
    return;
  }
  for (const name of shown.getAttributeNames()) {
    if (!wanted.hasAttribute(name)) shown.removeAttribute(name);
  }
  for (const { name, value } of wanted.attributes) {
    if (shown.getAttribute(name) !== value) shown.setAttribute(name, value);
  }
  handlersOf.set(shown, handlersOf.get(wanted));
  patch(shown, wanted);
}

/** Passes each event to the nearest handler. @param {Element} root */
function dispatchEvents(root) {
  for (const type of /** @type {const} */ (["click", "pointermove", "keydown", "change"])) {
    root.addEventListener(type, (event) => {
      const handlers = event.composedPath().map((node) => handlersOf.get(/** @type {Node} */ (node))?.[type]);
      handlers.find(Boolean)?.(/** @type {never} */ (event));
    });
  }
}

/** The widths that the latest drawing assumed, by element id. @type {Map<string, number>} */
const assumedWidths = new Map();

/** @param {string} id */
function widthOf(id) {
  const width = document.getElementById(id)?.clientWidth || 600;
  assumedWidths.set(id, width);
  return width;
}

/** @template K, V @param {Map<K, V[]>} map @param {K} key @param {V} value */
function pushTo(map, key, value) {
  if (!map.get(key)?.push(value)) map.set(key, [value]);
}

/** @param {number[]} numbers */
const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
/** Unlike Math.max, it takes any number of them. @param {number[]} numbers */
const largest = (numbers) => numbers.reduce((a, b) => Math.max(a, b), 0);
/** @param {number} value @param {number} low @param {number} high */
const clamp = (value, low, high) => Math.max(low, Math.min(value, high));
