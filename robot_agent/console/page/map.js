// Draws the home. The picture's unit is the metre, with y turned over.
import { $, fill, redraw, shape } from "./dom.js";

const HUES = [212, 145, 268, 38, 182, 335, 85, 15];
const svg = $("map");
const layers = Object.fromEntries(["floor", "rooms", "over", "robot", "sketch"].map((name) => [name, shape("g")]));
for (const name of ["over", "robot", "sketch"]) layers[name].classList.add("over");
svg.append(...Object.values(layers));

let bounds = [-2, -2, 2, 2], zoom = 1, centre = null, metresPerPixel = 0.02;

const line = (points) => "M" + points.map(([x, y]) => `${x} ${-y}`).join("L");
const area = (outlines) => outlines.map((points) => line(points) + "Z").join("");
const dot = ([x, y], r, kind) => shape("circle", { cx: x, cy: -y, r, class: kind });
const px = (pixels) => pixels * metresPerPixel;

// Browsers lay out tiny fonts badly, so text is drawn at full size and scaled down.
function label([x, y], text, size, kind = "", down = 0) {
  return shape("text", { transform: `translate(${x} ${-y}) scale(${px(1)})`, y: down, "font-size": size, class: kind }, text);
}

export const middle = () => centre ?? [(bounds[0] + bounds[2]) / 2, (bounds[1] + bounds[3]) / 2];

function frame() {
  const [width, height] = [(bounds[2] - bounds[0]) / zoom, (bounds[3] - bounds[1]) / zoom], [x, y] = middle();
  svg.setAttribute("viewBox", `${x - width / 2} ${-y - height / 2} ${width} ${height}`);
  svg.classList.toggle("zoomed", zoom > 1);
  metresPerPixel = Math.max(width / (svg.clientWidth || 300), height / (svg.clientHeight || 300));
}

export function zoomBy(factor) {
  zoom = Math.min(Math.max(zoom * factor, 1), 8);
  if (zoom === 1) centre = null;
}

export function panBy(right, down) {
  if (zoom > 1) centre = [middle()[0] - px(right), middle()[1] + px(down)];
  frame();
}

export function pointAt(event) {
  const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse());
  return [x, -y];
}

export function drawHome(home, { chosen, planned, showDirt, onRoom }) {
  const points = [...home.floor.flat(), home.dock], [xs, ys] = [0, 1].map((axis) => points.map((point) => point[axis]));
  const margin = home.floor.length ? 0.25 : 2;
  bounds = [Math.min(...xs) - margin, Math.min(...ys) - margin, Math.max(...xs) + margin, Math.max(...ys) + margin];
  frame();
  fill(layers.floor, shape("path", { d: area(home.floor), class: "floor" }));
  redraw(layers.rooms, [home.rooms, chosen, showDirt], () =>
    home.rooms.map((room) => drawRoom(room, chosen.includes(room.name), showDirt, onRoom)));
  const places = Object.fromEntries([...home.things, ...home.rooms].map(({ name, at }) => [name, at]));
  const stops = planned.length ? planned : chosen, path = home.path ?? [];
  const swept = path.filter((part) => part.cleaning).map((part) => line(part.points)).join("");
  fill(layers.over,
    !showDirt && shape("path", { d: swept, class: "swept", "stroke-width": home.swath_m }),
    !showDirt && path.map((part) => shape("path", { d: line(part.points), class: part.cleaning ? "trail" : "trail off" })),
    shape("path", { d: area(home.walls), class: "walls" }),
    home.keep_outs.map((zone) => shape("path", { d: area(zone.outline), class: "keep-out" })),
    home.cliffs.map((at) => dot(at, 0.04, "cliff")),
    (home.obstacles ?? []).map((at) => dot(at, px(6), "mark obstacle")),
    dot(home.dock, px(8), "mark dock"),
    home.things.map((thing) => [
      thing.avoided && dot(thing.at, 0.25, "keep-out"), dot(thing.at, px(4), "mark"), label(thing.at, thing.name, 11, "minor", 13),
    ]),
    planned.length > 0 && shape("path", { d: line([home.dock, ...planned.map((name) => places[name]).filter(Boolean)]), class: "plan" }),
    home.rooms.map((room) => [
      label(room.at, room.name, 13), showDirt && label(room.at, `${Math.round(100 * room.dirt)}% dirty`, 11, "minor", 15),
    ]),
    [...new Set(stops)].filter((name) => places[name]).map((name) => {
      const at = [places[name][0], places[name][1] + px(22)];
      return [dot(at, px(12), "mark badge"), label(at, String(stops.indexOf(name) + 1), 13, "count")];
    }),
  );
}

function drawRoom(room, isChosen, showDirt, onRoom) {
  return shape("path", {
    d: area(room.outline),
    class: `room ${isChosen ? "chosen" : ""} ${showDirt ? "dirt" : ""} ${room.closed ? "closed" : ""}`,
    css: { "--hue": HUES[room.number % HUES.length], "--dirt": `${Math.round(90 * room.dirt)}%` },
    tabindex: 0, role: "checkbox", "aria-checked": String(isChosen), "aria-label": room.name, "data-room": room.name,
    onkeydown(event) {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      onRoom(room.name);
    },
  });
}

export function drawRobot(pose, radius = 0.17) {
  if (!pose) return fill(layers.robot);
  const [x, y, yaw] = pose, r = Math.max(radius, px(9));
  fill(layers.robot, dot(pose, r, "mark robot"), dot([x + 0.5 * r * Math.cos(yaw), y + 0.5 * r * Math.sin(yaw)], 0.26 * r, "eye"));
}

export function drawSketch(kind, [start, end], cursor) {
  end ??= cursor ?? start;
  const corners = start && [start, [end[0], start[1]], end, [start[0], end[1]]];
  fill(layers.sketch,
    start && kind !== "point" && shape("path", { d: kind === "line" ? line([start, end]) : area([corners]), class: "sketch" }),
    [start, end, cursor].filter(Boolean).map((at) => dot(at, px(6), "mark badge")),
  );
}
