// A box, a line or a point that the owner is drawing, with handles and undo.
import { shape } from "./dom.js";
import { area, line, middle, pin, text } from "./map.js";

/** @param {Point[]} ends @returns {Point[]} */
export const cornersOf = ([a, b]) => [a, [b[0], a[1]], b, [a[0], b[1]]];

export class Sketch {
  /** @type {Point[]} */ points = [];
  /** @type {Point[][]} */ history = [];

  /** @param {"box" | "line" | "point"} kind */
  constructor(kind) {
    this.kind = kind;
  }

  get whole() {
    return this.points.length === (this.kind === "point" ? 1 : 2);
  }

  /** @param {Point} at */
  mark(at) {
    this.history.push(this.points);
    this.points = this.whole ? [at] : [...this.points, at];
  }

  undo() {
    this.points = this.history.pop() ?? [];
  }

  /** A handle resizes it and its inside moves it. Elsewhere a drag draws, unless there is a drawing already.
   * @param {Point} from @param {Element} target @returns {((to: Point) => void) | null} */
  drag(from, target) {
    const before = this.points, handle = target.closest("[data-handle]")?.getAttribute("data-handle");
    const inside = target.classList.contains("sketch");
    if (!handle && !inside && (this.whole || this.kind === "point")) return null;
    this.history.push(before);
    if (inside) return (to) => void (this.points = before.map(([x, y]) => [x + to[0] - from[0], y + to[1] - from[1]]));
    const handles = this.#handles(),
      fixed = handle ? handles[(Number(handle) + handles.length / 2) % handles.length] : from;
    return (to) => void (this.points = this.kind === "point" ? [to] : [fixed ?? from, to]);
  }

  /** @param {string} label */
  draw(label) {
    const [a, b] = this.points, handles = this.#handles();
    const size = b && this.kind === "box" &&
      `${label}: ${Math.abs(a[0] - b[0]).toFixed(1)} × ${Math.abs(a[1] - b[1]).toFixed(1)} m`;
    return [
      b && shape("path", { d: size ? area([handles]) : line(handles), class: "sketch" }),
      size && pin([middle(handles)[0], Math.max(a[1], b[1])], {}, text(size, "minor", -22)),
      handles.map((at, k) =>
        pin(
          at,
          { "data-handle": k },
          shape("circle", { r: 22, class: "reach" }),
          shape("circle", { r: 9, class: "handle" }),
        )
      ),
    ];
  }

  #handles() {
    return this.kind === "box" && this.whole ? cornersOf(this.points) : this.points;
  }
}
