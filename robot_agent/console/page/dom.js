// Builds elements. Nothing here or elsewhere parses HTML, so names, goals and models' words stay text.

const SETTLE_MS = 700;

/** @param {string} id */
export const $ = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @template {HTMLElement | SVGElement} T @param {T} node @param {Record<string, Reply>} attributes @param {Child[]} children */
function build(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (name === "css") Object.entries(value).forEach(([key, text]) => node.style.setProperty(key, String(text)));
    else if (value !== false && value !== undefined) node.setAttribute(name, value === true ? "" : value);
  }
  fill(node, children);
  return node;
}

/** @template {keyof HTMLElementTagNameMap} K @param {K} tag @param {Record<string, Reply>} attributes @param {Child[]} children */
export const el = (tag, attributes = {}, ...children) => build(document.createElement(tag), attributes, children);

/** @param {string} tag @param {Record<string, Reply>} attributes @param {Child[]} children */
export const shape = (tag, attributes = {}, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** @param {Element} node @param {Child[]} children */
export function fill(node, ...children) {
  const flat = /** @type {(Node | string)[]} */ (/** @type {unknown[]} */ (children).flat(9).filter(Boolean));
  node.replaceChildren(...flat);
}

/** @type {WeakMap<Element, string>} */
const drawnFor = new WeakMap();

/** Draws again only when `facts` change, and keeps the keyboard's place.
 * @param {Element} node @param {unknown} facts @param {() => Child} make */
export function redraw(node, facts, make) {
  const key = JSON.stringify(facts);
  if (drawnFor.get(node) === key) return;
  const focusable = () => /** @type {HTMLElement[]} */ ([...node.querySelectorAll("button, select, [tabindex]")]);
  const place = focusable().indexOf(/** @type {HTMLElement} */ (document.activeElement));
  drawnFor.set(node, key);
  fill(node, make());
  focusable()[place]?.focus({ preventScroll: true });
}

let lastTap = { ms: -Infinity, x: 0, y: 0 };

/** The second tap of a double tap is dropped, as it may land on whatever has taken the first button's place.
 * @param {() => unknown} action @returns {(event: MouseEvent) => void} */
export const once = (action) => (event) => {
  const { timeStamp: ms, clientX: x, clientY: y } = event;
  if (event.detail && ms < lastTap.ms + SETTLE_MS && Math.hypot(x - lastTap.x, y - lastTap.y) < 30) return;
  lastTap = { ms, x, y };
  action();
};

/** @param {Child} text @param {() => unknown} action */
export const button = (text, action, kind = "") =>
  el("button", { type: "button", class: kind, onclick: once(action) }, text);
/** @param {Child[]} text */
export const dim = (...text) => el("p", { class: "dim" }, text);
/** @param {Child[]} children */
export const row = (...children) => el("div", { class: "row" }, children);
/** @param {string} title @param {Child[]} children */
export const section = (title, ...children) => el("section", { class: "group" }, el("h2", {}, title), children);
/** @param {Child} title @param {Child} detail @param {Child[]} more */
export const item = (title, detail, ...more) =>
  el("div", { class: "item" }, el("div", { class: "grow" }, title, detail && dim(detail)), more);
/** @param {string} text */
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

const ICONS = {
  map: "M3 6l6-2 6 2 6-2v14l-6 2-6-2-6 2zM9 4v14M15 6v14",
  chat: "M4 5h16v11H10l-5 4v-4H4z",
  routines: "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18zM12 7v5l3 3",
  runs: "M5 20V11M12 20V4M19 20v-6",
  settings: "M4 7h9M17 7h3M4 17h3M11 17h9M15 5v4M9 15v4",
  rooms: "M4 4h16v16H4zM4 12h6M13 4v16",
  zone: "M4 8V4h4M16 4h4v4M20 16v4h-4M8 20H4v-4",
  keepOut: "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18zM6 6l12 12",
  goTo: "M12 21s-7-7-7-11a7 7 0 0 1 14 0c0 4-7 11-7 11zM12 9v2",
  things: "M12 3l8 4.5v9L12 21l-8-4.5v-9zM4 7.5l8 4.5 8-4.5M12 12v9",
  drive: "M12 3v18M3 12h18M9 6l3-3 3 3M9 18l3 3 3-3M6 9l-3 3 3 3M18 9l3 3-3 3",
  plus: "M12 5v14M5 12h14",
  minus: "M5 12h14",
  centre: "M12 7a5 5 0 1 0 0 10 5 5 0 0 0 0-10zM12 2v5M12 17v5M2 12h5M17 12h5",
  next: "M9 5l7 7-7 7",
};

/** @typedef {keyof typeof ICONS} Icon */
/** @param {Icon} name */
export const icon = (name) =>
  shape("svg", { viewBox: "0 0 24 24", class: "icon", "aria-hidden": "true" }, shape("path", { d: ICONS[name] }));

/** A row that opens a page of its own.
 * @param {string} title @param {string} detail @param {string} path */
export const link = (title, detail, path) =>
  el(
    "a",
    { class: "item", href: `#${path}` },
    el("div", { class: "grow" }, title, detail && dim(detail)),
    icon("next"),
  );

/** @param {string} text @param {string} accept @param {(file: File) => unknown} take */
export function filePicker(text, accept, take) {
  const input = el("input", { type: "file", accept, hidden: true });
  input.onchange = () => {
    const file = input.files?.[0];
    input.value = "";
    if (file) take(file);
  };
  return [button(text, () => input.click()), input];
}

/** @param {string} name @param {Blob} content */
export function saveFile(name, content) {
  el("a", { href: URL.createObjectURL(content), download: name }).click();
}
