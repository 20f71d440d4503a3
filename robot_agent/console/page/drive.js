// Driving by hand, with the camera. The robot stops unless this keeps sending, so losing the page or the network stops it.
import { el, fill } from "./dom.js";
import { live, request, sendMove } from "./robot.js";

/** @type {Record<string, [number, number, string, string]>} */
const MOVES = {
  ArrowLeft: [0, 1.2, "Turn left", "↺"],
  ArrowUp: [0.25, 0, "Forward", "▲"],
  ArrowDown: [-0.1, 0, "Back", "▼"],
  ArrowRight: [0, -1.2, "Turn right", "↻"],
};
/** @type {Set<string>} */
const held = new Set();
const camera = el("div", { class: "camera" });
let framesShown = 0;

function report() {
  const moves = [...held].map((key) => MOVES[key]);
  sendMove({
    speed_m_s: moves.reduce((sum, move) => sum + move[0], 0),
    turn_rad_s: moves.reduce((sum, move) => sum + move[1], 0),
  });
}

function letGo() {
  if (!held.size) return;
  held.clear();
  report();
}

const buttons = Object.entries(MOVES).map(([key, [, , label, sign]]) =>
  el("button", {
    "aria-label": label,
    onpointerdown: () => held.add(key) && report(),
    oncontextmenu: (/** @type {Event} */ event) => event.preventDefault(),
    onpointerup: letGo,
    onpointerleave: letGo,
    onpointercancel: letGo,
  }, sign)
);
export const pad = el(
  "div",
  {},
  camera,
  el("div", { class: "row pad", role: "group", "aria-label": "Hold to drive, or use the arrow keys" }, buttons),
);

async function refreshCamera() {
  if (!pad.offsetParent || document.hidden || !live.status || live.status.frames === framesShown) return;
  framesShown = live.status.frames;
  const picture = el("img", { src: `api/camera.jpg?${framesShown}`, alt: "What the robot sees" });
  const [reply] = await Promise.all([request("GET", "detections"), picture.decode()]).catch(() => []);
  if (!reply) return;
  fill(
    camera,
    picture,
    reply.detections.map((/** @type {{ label: string, box: number[] }} */ { label, box }) =>
      el("span", {
        css: Object.fromEntries(["left", "top", "width", "height"].map((side, k) => [side, `${100 * box[k]}%`])),
      }, label)
    ),
  );
}

addEventListener("keydown", (event) => {
  if (
    !pad.offsetParent || !(event.key in MOVES) || /** @type {Element} */
    (event.target).matches("input, select, textarea")
  ) return;
  event.preventDefault();
  if (!event.repeat) held.add(event.key) && report();
});
addEventListener("keyup", (event) => held.delete(event.key) && report());
addEventListener("blur", letGo);
document.addEventListener("visibilitychange", letGo);
setInterval(() => pad.offsetParent ? held.size && report() : letGo(), 100);
setInterval(refreshCamera, 500);
