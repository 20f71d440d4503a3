// Pans and zooms a plan. Inside it the unit is the metre, with y turned over, and --px is the size of a pixel.

const DRAG_PX = 8, MIN_PX_PER_M = 3, MAX_PX_PER_M = 600;

export class Viewport {
  /** @type {Point} */ centre = [0, 0];
  pxPerM = 60;
  /** Until the owner moves it, it keeps the whole home in view. */
  fitted = true;
  /** @type {(at: Point, target: Element) => void} */ onTap = () => {};
  /** Returns what to do as the pointer moves, if the drag is not to pan.
   * @type {(at: Point, target: Element) => ((to: Point) => void) | null} */ onDrag = () => null;
  /** @type {Point[]} */ #corners = [[-2, -2], [2, 2]];
  /** @type {Map<number, Point>} */ #pointers = new Map();
  /** @type {{ at: Point, target: Element, moved: boolean, follow?: ((to: Point) => void) | null } | null} */ #press =
    null;

  /** @param {SVGSVGElement} svg */
  constructor(svg) {
    this.svg = svg;
    svg.addEventListener("pointerdown", (event) => this.#down(event));
    svg.addEventListener("pointermove", (event) => this.#move(event));
    svg.addEventListener("pointerup", (event) => this.#up(event));
    svg.addEventListener("pointercancel", (event) => ((this.#press = null), this.#up(event)));
    svg.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.zoom(Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : 0.002)), [event.clientX, event.clientY]);
    }, { passive: false });
    new ResizeObserver(() => this.#apply()).observe(svg);
  }

  /** @param {Point[]} points */
  frame(points) {
    const [xs, ys] = [0, 1].map((axis) => points.map((point) => point[axis]).sort((a, b) => a - b));
    const margin = points.length > 1 ? 0.3 : 2;
    this.#corners = [[xs[0] - margin, ys[0] - margin], [xs[xs.length - 1] + margin, ys[ys.length - 1] + margin]];
    this.#apply();
  }

  recentre() {
    this.fitted = true;
    this.#apply();
  }

  /** @param {number} factor @param {Point} [about] on the screen */
  zoom(factor, about) {
    const fixed = about ? this.#toMap(about) : this.centre, before = this.pxPerM;
    this.pxPerM = Math.min(Math.max(before * factor, MIN_PX_PER_M), MAX_PX_PER_M);
    this.pan(
      (fixed[0] - this.centre[0]) * (before - this.pxPerM),
      (this.centre[1] - fixed[1]) * (before - this.pxPerM),
    );
  }

  /** @param {number} right @param {number} down in pixels */
  pan(right, down) {
    this.fitted = false;
    this.centre = [this.centre[0] - right / this.pxPerM, this.centre[1] + down / this.pxPerM];
    this.#apply();
  }

  #apply() {
    const { clientWidth: width, clientHeight: height } = this.svg, [[left, bottom], [right, top]] = this.#corners;
    if (!width || !height) return;
    if (this.fitted && !this.#press) {
      this.centre = [(left + right) / 2, (bottom + top) / 2];
      this.pxPerM = Math.min(width / (right - left), height / (top - bottom));
    }
    const [across, high] = [width / this.pxPerM, height / this.pxPerM];
    this.svg.setAttribute("viewBox", `${this.centre[0] - across / 2} ${-this.centre[1] - high / 2} ${across} ${high}`);
    this.svg.style.setProperty("--px", String(1 / this.pxPerM));
    this.svg.classList.toggle("far", this.pxPerM < 18);
  }

  /** @param {Point} onScreen @returns {Point} */
  #toMap([x, y]) {
    const box = this.svg.getBoundingClientRect();
    return [
      this.centre[0] + (x - box.x - box.width / 2) / this.pxPerM,
      this.centre[1] - (y - box.y - box.height / 2) / this.pxPerM,
    ];
  }

  /** @param {PointerEvent} event */
  #down(event) {
    const at = /** @type {Point} */ ([event.clientX, event.clientY]), target = /** @type {Element} */ (event.target);
    this.#pointers.set(event.pointerId, at);
    this.#press = this.#pointers.size === 1 ? { at: this.#toMap(at), target, moved: false } : null;
    this.svg.setPointerCapture(event.pointerId);
  }

  /** @param {PointerEvent} event */
  #move(event) {
    const before = this.#pointers.get(event.pointerId), press = this.#press;
    const now = /** @type {Point} */ ([event.clientX, event.clientY]);
    if (!before || (press && !press.moved && apart(before, now) < DRAG_PX)) return;
    this.#pointers.set(event.pointerId, now);
    if (press && !press.moved) Object.assign(press, { moved: true, follow: this.onDrag(press.at, press.target) });
    if (press?.follow) return press.follow(this.#toMap(now));
    const other = [...this.#pointers.values()].find((point) => point !== now);
    if (other) this.zoom(apart(now, other) / (apart(before, other) || 1), other);
    // Zooming about the other finger has made this one's move along the line between them.
    const share = other ? apart(now, other) / (apart(before, other) || 1) : 1, [x, y] = other ?? before;
    const [right, down] = [now[0] - x - share * (before[0] - x), now[1] - y - share * (before[1] - y)];
    this.pan(right / this.#pointers.size, down / this.#pointers.size);
  }

  /** @param {PointerEvent} event */
  #up(event) {
    const press = this.#press;
    this.#pointers.delete(event.pointerId);
    this.#press = null;
    if (press && !press.moved) this.onTap(press.at, press.target);
  }
}

/** @param {number[]} one @param {number[]} other */
export const apart = (one, other) => Math.hypot(one[0] - other[0], one[1] - other[1]);
