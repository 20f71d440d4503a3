// The live map, its tools, and the card under it.
import { askName, confirmed, toast } from "./dialogs.js";
import { $, button, dim, el, fill, icon, redraw, row } from "./dom.js";
import { pad } from "./drive.js";
import { cleaningOptions, jobCard, options } from "./job.js";
import { MapView } from "./map.js";
import { api, live, watch } from "./robot.js";
import { Sketch } from "./sketch.js";
import { forget, pickNear, thingCard } from "./things.js";
import { welcome } from "./welcome.js";
import { roomFacts } from "./words.js";

/** @type {Record<string, { icon?: import("./dom.js").Icon, draws?: Sketch["kind"], hint?: string }>} */
const TOOLS = {
  Rooms: { icon: "rooms" },
  Zone: { icon: "zone", draws: "box", hint: "Drag out a zone to clean, or tap two corners." },
  "Keep-out": {
    icon: "keepOut",
    draws: "box",
    hint: "Drag out an area that the robot must never enter, or tap one to change it.",
  },
  "Go to": { icon: "goTo", draws: "point", hint: "Tap where the robot should go." },
  Things: { icon: "things" },
  Drive: { icon: "drive" },
  Split: { draws: "line", hint: "Draw a line across the room." },
};
/** @type {Record<string, Point>} */
const ARROWS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

const map = new MapView(/** @type {SVGSVGElement} */ (document.querySelector("#map")));
let tool = "Rooms", showDirt = false;
/** @type {string[]} */ let chosen = [];
/** @type {Sketch | null} */ let sketch = null;
/** @type {KeepOut | undefined} */ let editing;

/** @param {string} name */
function pick(name) {
  const { draws } = TOOLS[name];
  [tool, chosen, sketch, editing] = [name, [], draws ? new Sketch(draws) : null, undefined];
  forget();
  draw();
}

/** @param {string} path @param {unknown} body */
async function send(path, body) {
  const reply = await api("POST", path, body);
  if (reply) pick("Rooms");
  return reply;
}

/** @param {Point[]} points */
async function saveKeepOut([start, end]) {
  const old = editing, reply = await send("keep-outs", { start, end, replaces: old?.name });
  if (!reply) return;
  const { name, warning } = reply;
  toast(
    warning || "The keep-out is saved.",
    () =>
      old
        ? api("POST", "keep-outs/outline", { corners: old.outline[0], replaces: name })
        : api("POST", "keep-outs/lift", { name }),
  );
}

/** @param {KeepOut} zone */
async function removeKeepOut({ name, outline }) {
  if (await send("keep-outs/lift", { name })) {
    toast("The keep-out is removed.", () => api("POST", "keep-outs/outline", { corners: outline[0] }));
  }
}

/** @param {KeepOut} zone */
function editKeepOut(zone) {
  const [xs, ys] = [0, 1].map((axis) => zone.outline[0].map((point) => point[axis]));
  [editing, sketch] = [zone, new Sketch("box")];
  sketch.points = [[Math.min(...xs), Math.min(...ys)], [Math.max(...xs), Math.max(...ys)]];
  draw();
}

/** @param {Sketch} drawing @param {Plan} home */
function drawingCard(drawing, home) {
  const zone = editing, ends = () => ({ start: drawing.points[0], end: drawing.points[1] });
  /** @type {Record<string, [string, () => unknown]>} */
  const actions = {
    Zone: ["Clean zone", () => send("clean-zone", { ...ends(), ...options })],
    "Keep-out": ["Save keep-out", () => saveKeepOut(drawing.points)],
    "Go to": ["Go there", () => send("go", { at: drawing.points[0] })],
    Split: ["Split room", () => send("rooms/split", ends())],
  };
  const listed = tool === "Keep-out" && !drawing.points.length;
  return [
    tool === "Zone" && drawing.whole
      ? cleaningOptions()
      : dim(zone ? `Drag the corners of ${zone.name}.` : TOOLS[tool].hint),
    listed && el("div", { class: "chips" }, home.keep_outs.map((each) => button(each.name, () => editKeepOut(each)))),
    row(
      zone ? button("Remove", () => removeKeepOut(zone)) : button("Close", () => pick("Rooms")),
      drawing.history.length > 0 && el("button", { onclick: () => (drawing.undo(), draw()) }, "Undo"),
      drawing.whole && button(...actions[tool], "primary"),
    ),
  ];
}

/** @param {Room[]} rooms */
function roomsCard(rooms) {
  const [room, other] = rooms;
  const rename = async () => {
    const to = await askName(`Rename ${room.name}`, room.named ? room.name : room.suggested_name);
    if (to) send("rooms/rename", { name: room.name, to });
  };
  const merge = async () =>
    await confirmed(`Merge ${other.name} into ${room.name}?`, "You can split them again along any line.", "Merge") &&
    send("rooms/merge", { name: room.name, other: other.name });
  const allow = async () =>
    await confirmed(`Let the robot into ${room.name}?`, "It has been keeping out.", "Allow") &&
    send("keep-outs/lift", { name: room.name });
  return [
    !other && dim(roomFacts(room)),
    cleaningOptions(),
    row(
      !other && [button("Rename", rename), room.closed ? button("Allow", allow) : button("Split", () => pick("Split"))],
      rooms.length === 2 && button("Merge", merge),
      button(
        other ? `Clean ${rooms.length} rooms` : "Clean room",
        () => send("clean", { rooms: chosen, ...options }),
        "primary",
      ),
    ),
  ];
}

function draw() {
  const { home, status } = live;
  if (!home || !status) return;
  const rooms = chosen.flatMap((name) => home.rooms.filter((room) => room.name === name));
  const guide = tool === "Rooms" && !rooms.length ? welcome(home, status, draw) : null;
  const planned = status.lesson?.open ? status.lesson.events?.flatMap((event) => event.target ?? []) : null;
  chosen = rooms.map((room) => room.name);
  map.draw(home, {
    order: guide?.rooms ?? planned ?? chosen,
    dirt: showDirt,
    choosing: tool === "Rooms",
    things: tool === "Things",
  });
  map.drawRobot(status.pose);
  map.svg.classList.toggle("drawing", Boolean(sketch));
  redraw(map.layers.sketch, [tool, sketch?.points], () => sketch?.draw(editing?.name ?? tool));
  $("tools").hidden = !home.rooms.length;
  redraw(
    $("tools"),
    tool,
    () =>
      Object.entries(TOOLS).map(([name, how]) =>
        how.icon &&
        el("button", { "aria-pressed": String(name === tool), onclick: () => pick(name) }, icon(how.icon), name)
      ),
  );
  const drawing = sketch, card = $("card");
  if (drawing) {
    redraw(
      card,
      [tool, editing, drawing.points.length, drawing.history.length, home.keep_outs],
      () => drawingCard(drawing, home),
    );
  } else if (tool === "Drive") redraw(card, tool, () => pad);
  else if (tool === "Things") thingCard(card, home, draw);
  else if (rooms.length) redraw(card, [chosen, rooms[0].closed], () => roomsCard(rooms));
  else if (guide) redraw(card, guide.facts, guide.card);
  else jobCard(card, status);
}

/** @type {typeof map.onTap} */
const onTap = (at, target) => {
  const room = target.getAttribute("data-room"),
    zone = live.home?.keep_outs.find(({ name }) => name === target.getAttribute("data-keep-out"));
  if (zone && ["Rooms", "Keep-out"].includes(tool)) return (pick("Keep-out"), editKeepOut(zone));
  if (sketch) !target.closest(".layer-sketch") && sketch.mark(at);
  else if (tool === "Things") pickNear(at, 30 / map.pxPerM);
  else if (tool === "Rooms") {
    chosen = !room ? [] : chosen.includes(room) ? chosen.filter((other) => other !== room) : [...chosen, room];
  }
  draw();
};

/** @type {typeof map.onDrag} */
const onDrag = (at, target) => {
  const follow = sketch?.drag(at, target);
  return follow ? (to) => (follow(to), draw()) : null;
};

Object.assign(map, { onTap, onDrag });
map.svg.addEventListener("keydown", (event) => {
  const arrow = tool !== "Drive" && ARROWS[event.key], step = event.shiftKey ? 60 : 15;
  if (arrow) map.pan(step * arrow[0], step * arrow[1]);
  else if (["+", "=", "-"].includes(event.key)) map.zoom(event.key === "-" ? 1 / 1.4 : 1.4);
  else if (["Enter", " "].includes(event.key)) onTap([...map.centre], /** @type {Element} */ (event.target));
  else if (event.key === "Escape") pick("Rooms");
  else return;
  event.preventDefault();
});

/** @param {string} label @param {Child} face @param {(event: MouseEvent) => void} onclick */
const control = (label, face, onclick) => el("button", { "aria-label": label, onclick }, face);
const dirtToggle = control("Show dirt", "Dirt", () => (dirtToggle.ariaPressed = String(showDirt = !showDirt), draw()));
fill(
  $("zoom"),
  dirtToggle,
  control("Zoom in", icon("plus"), () => map.zoom(1.6)),
  control("Zoom out", icon("minus"), () => map.zoom(1 / 1.6)),
  control("Show the whole home", icon("centre"), () => map.recentre()),
);
watch(draw);
