// Draws a plan of the home, in layers that are redrawn only when they change.
import { fill, redraw, shape } from "./dom.js";
import { Viewport } from "./viewport.js";

const HUES = [212, 145, 268, 38, 182, 335, 85, 15];
const LAYERS = ["floor", "rooms", "path", "walls", "zones", "marks", "robot", "sketch"];

/** @param {Point[]} points */
export const line = (points) => "M" + points.map(([x, y]) => `${x} ${-y}`).join("L");
/** @param {Outline[]} outlines */
export const area = (outlines) => outlines.map((points) => line(points) + "Z").join("");
/** @param {Point[]} points @returns {Point} */
export const middle = (
  points,
) => /** @type {Point} */ ([0, 1].map((axis) => points.reduce((sum, point) => sum + point[axis], 0) / points.length));

/** Its children are in pixels, so they keep their size at any zoom.
 * @param {number[]} at @param {Record<string, Reply>} attributes @param {Child[]} children */
export const pin = ([x, y], attributes, ...children) =>
  shape("g", { transform: `translate(${x} ${-y})`, ...attributes }, shape("g", { class: "pin" }, children));
/** @param {string} words */
export const text = (words, kind = "", y = 0) => shape("text", { class: kind, y }, words);

export class MapView extends Viewport {
  layers = Object.fromEntries(LAYERS.map((name) => [name, shape("g", { class: `layer-${name}` })]));
  /** @type {Plan | null} */ #home = null;

  /** @param {SVGSVGElement} svg */
  constructor(svg) {
    super(svg);
    fill(svg, Object.values(this.layers));
  }

  /** @param {Plan} home @param {{ order?: string[], dirt?: boolean, choosing?: boolean, things?: boolean, missed?: Point[] }} how */
  draw(home, { order = [], dirt = false, choosing = false, things = false, missed = [] } = {}) {
    if (home !== this.#home) this.#drawFloor(this.#home = home);
    this.svg.classList.toggle("dirt", dirt);
    redraw(
      this.layers.rooms,
      [home.rooms, order, choosing],
      () => home.rooms.map((room) => drawRoom(room, order, choosing)),
    );
    const places = [...home.rooms, ...home.things].map(({ name, at }) => ({ name, at }));
    const dirts = dirt && home.rooms.map((room) => room.dirt);
    redraw(this.layers.marks, [
      places,
      home.dock,
      home.cliffs,
      home.obstacles,
      home.things,
      order,
      dirts,
      things,
      missed,
    ], () => [
      shape("path", { class: "cliff", d: home.cliffs.map((at) => line([at, at])).join("") }),
      home.obstacles?.map((at) => pin(at, {}, shape("circle", { r: 6, class: "obstacle" }))),
      missed.map((at) => pin(at, {}, shape("circle", { r: 10, class: "missed" }), text("!", "count"))),
      pin(home.dock, {}, shape("rect", { x: -9, y: -9, width: 18, height: 18, rx: 5, class: "dock" })),
      home.things.map((thing) =>
        pin(
          thing.at,
          { class: thing.avoided ? "thing avoided" : "thing" },
          shape("circle", { r: things ? 7 : 3 }),
          things && text(thing.name, "minor", 17),
        )
      ),
      home.rooms.map((room) =>
        pin(room.at, {}, text(room.name), dirt && text(`${Math.round(100 * room.dirt)}% dirty`, "minor", 17))
      ),
      places.filter(({ name }) => order.includes(name)).map(({ name, at }) =>
        pin(
          at,
          {},
          shape("circle", { cy: -24, r: 12, class: "badge" }),
          text(String(order.indexOf(name) + 1), "count", -24),
        )
      ),
    ]);
  }

  /** @param {number[] | undefined} pose */
  drawRobot(pose) {
    redraw(this.layers.robot, pose ?? null, () =>
      pose && [
        shape("circle", { cx: pose[0], cy: -pose[1], r: this.#home?.radius_m ?? 0.17, class: "body" }),
        pin(
          pose,
          {},
          shape("circle", { r: 9, class: "body" }),
          shape("path", { d: "M-2-4L5 0L-2 4Z", class: "nose", transform: `rotate(${-pose[2] * 180 / Math.PI})` }),
        ),
      ]);
  }

  /** @param {Plan} home */
  #drawFloor({ floor, walls, dock, keep_outs, path = [], swath_m }) {
    const [ground, solid] = [area(floor), area(walls)];
    this.frame([...floor.flat(), [dock[0], dock[1]]]);
    redraw(this.layers.floor, ground, () => shape("path", { d: ground, class: "floor" }));
    redraw(this.layers.walls, solid, () => shape("path", { d: solid, class: "walls" }));
    const [swept, crossed] = [true, false].map((on) =>
      path.filter((part) => part.cleaning === on).map((part) => line(part.points)).join("")
    );
    redraw(this.layers.path, [swept, crossed], () => [
      shape("path", { d: swept, class: "swept", "stroke-width": swath_m }),
      shape("path", { d: swept, class: "trail" }),
      shape("path", { d: crossed, class: "trail off" }),
    ]);
    redraw(this.layers.zones, keep_outs, () =>
      keep_outs.map(({ name, outline }) => [
        shape("path", { d: area(outline), class: "keep-out", "data-keep-out": name }),
        pin([middle(outline[0])[0], Math.min(...outline[0].map(([, y]) => y))], {}, text(name, "minor", 10)),
      ]));
  }
}

/** @param {Room} room @param {string[]} order @param {boolean} choosing */
function drawRoom(room, order, choosing) {
  const chosen = order.includes(room.name);
  return shape("path", {
    d: area(room.outline),
    class: `room ${chosen ? "chosen" : ""} ${room.closed ? "closed" : ""}`,
    css: { "--hue": HUES[room.number % HUES.length], "--dirt": `${Math.round(90 * room.dirt)}%` },
    "data-room": room.name,
    ...(choosing && { tabindex: 0, role: "checkbox", "aria-checked": String(chosen), "aria-label": room.name }),
  });
}
