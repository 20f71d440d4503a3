// What taps, drags and keys on the map do.
import { $, api, ask, button, el, redraw } from "./dom.js";
import { drawHome, drawSketch, middle, panBy, pointAt, zoomBy } from "./map.js";

const TOOLS = {
  Rooms: { hint: "Tap rooms in the order to clean them." },
  Zone: { kind: "box", hint: "Drag out a zone, or tap two corners.", action: "Clean zone", path: "clean-zone" },
  "Keep-out": { kind: "box", hint: "Drag out an area that the robot must never enter.", action: "Save keep-out", path: "keep-outs" },
  "Go to": { kind: "point", hint: "Tap where the robot should go.", action: "Go there", path: "go" },
  Split: { kind: "line", hint: "Draw a line across a room.", action: "Split room", path: "rooms/split" },
  Drive: { hint: "Hold a button or an arrow key. Safety still applies." },
};
const KEYS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const DRAG_PX = 8;
const svg = $("map");
let tool = "Rooms", chosen = [], points = [], cursor = null, press = null, showDirt = false;
let home = null, planned = [], elsewhere = false;

export function showHome(newHome, isElsewhere = false) {
  [home, elsewhere] = [newHome, isElsewhere];
  chosen = chosen.filter((name) => !elsewhere && home.rooms.some((room) => room.name === name));
  draw();
}

export function showPlan(targets) {
  if (String(targets) === String(planned)) return;
  planned = targets;
  draw();
}

function pick(name) {
  [tool, chosen, points, cursor] = [name, [], [], null];
  draw();
}

function onRoom(name) {
  if (tool !== "Rooms" || elsewhere) return;
  chosen = chosen.includes(name) ? chosen.filter((other) => other !== name) : [...chosen, name];
  draw();
}

function mark(point) {
  points = TOOLS[tool].kind !== "point" && points.length === 1 ? [points[0], point] : [point];
  draw();
}

async function send(path, body) {
  if (await api("POST", path, body)) pick("Rooms");
}

async function rename() {
  const to = await ask(`A new name for ${chosen[0]}`, chosen[0]);
  if (to) send("rooms/rename", { name: chosen[0], to });
}

function actions() {
  const { kind, action, path } = TOOLS[tool];
  if (kind && points.length === (kind === "point" ? 1 : 2)) {
    return button(action, () => send(path, kind === "point" ? { at: points[0] } : { start: points[0], end: points[1] }), "primary");
  }
  if (!chosen.length) {
    const toggle = () => { showDirt = !showDirt; draw(); };
    return tool === "Rooms" && el("button", { class: "small", "aria-pressed": String(showDirt), onclick: toggle }, "Show dirt");
  }
  return [
    chosen.length === 1 && button("Rename", rename),
    chosen.length === 2 && button("Merge", () => send("rooms/merge", { name: chosen[0], other: chosen[1] })),
    button(chosen.length === 1 ? "Clean room" : `Clean ${chosen.length} rooms`, () => send("clean", { rooms: chosen }), "primary"),
  ];
}

function draw() {
  const { kind, hint } = TOOLS[tool];
  redraw($("tools"), [tool, elsewhere], () => Object.keys(TOOLS).map((name) =>
    el("button", { "aria-pressed": String(name === tool), disabled: elsewhere, onclick: () => pick(name) }, name)));
  redraw($("map-actions"), [tool, chosen, points.length, showDirt], actions);
  const unmapped = tool === "Rooms" && !home?.rooms.length && "Rooms appear once the robot has explored.";
  $("hint").textContent = elsewhere ? "The robot is on another floor." : unmapped || hint;
  $("pad").hidden = tool !== "Drive";
  svg.classList.toggle("drawing", Boolean(kind));
  if (home) drawHome(home, { chosen, planned, showDirt, onRoom });
  drawSketch(kind, points, cursor);
}

svg.addEventListener("pointerdown", (event) => {
  press = { at: pointAt(event), x: event.clientX, y: event.clientY, room: event.target.dataset.room, dragged: false };
  svg.setPointerCapture(event.pointerId);
});
svg.addEventListener("pointermove", (event) => {
  if (!press || (!press.dragged && Math.hypot(event.clientX - press.x, event.clientY - press.y) < DRAG_PX)) return;
  const { kind } = TOOLS[tool];
  if (kind && kind !== "point") drawSketch(kind, (points = [press.at, pointAt(event)]));
  else panBy(event.clientX - press.x, event.clientY - press.y);
  Object.assign(press, { x: event.clientX, y: event.clientY, dragged: true });
});
svg.addEventListener("pointerup", () => {
  const last = press;
  press = cursor = null;
  if (!last || last.dragged) draw();
  else if (TOOLS[tool].kind) mark(last.at);
  else if (last.room) onRoom(last.room);
});
svg.addEventListener("pointercancel", () => (press = null));
svg.addEventListener("keydown", (event) => {
  if (event.key === "Escape") return pick("Rooms");
  if (!TOOLS[tool].kind || !(event.key in KEYS || event.key === "Enter")) return;
  event.preventDefault();
  const step = event.shiftKey ? 0.5 : 0.1;
  cursor = (cursor ?? middle()).map((metres, axis) => metres + step * (KEYS[event.key]?.[axis] ?? 0));
  if (event.key === "Enter") mark(cursor);
  else draw();
});
$("zoom-in").onclick = () => { zoomBy(1.6); draw(); };
$("zoom-out").onclick = () => { zoomBy(1 / 1.6); draw(); };
new ResizeObserver(draw).observe(svg);
