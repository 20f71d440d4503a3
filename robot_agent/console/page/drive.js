// Driving by hand. The robot stops unless this keeps sending, so losing the page or the network stops it.
import { $ } from "./dom.js";

const MOVES = { ArrowUp: [0.25, 0], ArrowDown: [-0.1, 0], ArrowLeft: [0, 1.2], ArrowRight: [0, -1.2] };
const held = new Set();

export function enableDriving(send) {
  function report() {
    const [speed_m_s, turn_rad_s] = [0, 1].map((axis) => [...held].reduce((sum, key) => sum + MOVES[key][axis], 0));
    send({ speed_m_s, turn_rad_s });
  }
  function letGo() {
    if (!held.size) return;
    held.clear();
    report();
  }
  for (const pad of $("pad").children) {
    pad.addEventListener("pointerdown", () => held.add(pad.dataset.key) && report());
    pad.addEventListener("contextmenu", (event) => event.preventDefault());
    for (const end of ["pointerup", "pointerleave", "pointercancel"]) pad.addEventListener(end, letGo);
  }
  addEventListener("keydown", (event) => {
    if ($("pad").hidden || !(event.key in MOVES) || event.target.matches("input, select, [role=tab]")) return;
    event.preventDefault();
    if (!event.repeat) held.add(event.key) && report();
  });
  addEventListener("keyup", (event) => held.delete(event.key) && report());
  addEventListener("blur", letGo);
  document.addEventListener("visibilitychange", letGo);
  setInterval(() => held.size && report(), 100);
}
