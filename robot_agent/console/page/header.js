// The robot's state, Stop, and the notices that need a person.
import { SPOKEN } from "./chat.js";
import { $, button, capital, el, fill, redraw } from "./dom.js";
import { api, live, request, watch } from "./robot.js";
import { forOwner } from "./words.js";

const STOP_WAIT_MS = 1500;
const UNSTOPPED = "The stop did NOT reach the robot. It may still be moving: pick it up, or switch it off.";
let stopFailed = false;

$("stop").onclick = async () => {
  const sent = request("POST", "stop");
  const late = setTimeout(() => ((stopFailed = true), draw()), STOP_WAIT_MS);
  stopFailed = await sent.then(() => false, () => true);
  clearTimeout(late);
  draw();
};

/** The title, and a line under it.
 * @returns {[string, string]} */
function state() {
  const { link, status } = live;
  if (link === "signed out") return ["Not signed in", ""];
  if (link === "offline") return ["Offline", "Trying to reach the robot…"];
  if (!status) return ["Connecting…", ""];
  const fault = forOwner(status.fault ?? ""), { job } = status;
  if (status.state === "stopped") return ["Stopped", fault];
  if (status.state === "idle" || !job) return [status.docked ? "Docked" : "Off its dock", fault];
  const activity = job.progress.replace(/: [\d.]+ min.*/, "").replace(/\(-?[\d.]+, -?[\d.]+\)/, "the point");
  return [status.state === "paused" ? "Paused" : capital(activity), fault];
}

/** @param {Notice} notice */
const notice = ({ number, kind, text }) =>
  el(
    "div",
    { class: `notice ${kind}` },
    el("p", { class: "grow" }, forOwner(text)),
    kind === "proposed" && el("a", { class: "button", href: "#settings/learned" }, "Look"),
    kind === "interrupted" && button("Go on", () => api("POST", "go-on")),
    button("Dismiss", () => api("DELETE", `notices/${number}`)),
  );

function draw() {
  const { link, status } = live, [title, detail] = state();
  if (link === "online" && status?.state === "stopped") stopFailed = false;
  document.body.dataset.link = link;
  redraw($("state"), title, () => title);
  redraw($("doing"), detail, () => detail);
  const alarm = stopFailed
    ? UNSTOPPED
    : link === "offline"
    ? "The robot can't be reached, so Stop won't work from here."
    : "";
  redraw($("alarm"), alarm, () => [alarm, stopFailed && button("OK", () => ((stopFailed = false), draw()))]);
  $("battery").hidden = link !== "online" || !status || status.lacks.includes("battery gauge");
  if (!status) return;
  $("battery").children[0].setAttribute("value", String(status.battery_percent));
  fill($("battery").children[1], `${Math.round(status.battery_percent)}%`);
  const newest = status.notices.filter(({ kind }) => !SPOKEN.includes(kind)).slice(-1), { question } = status;
  redraw($("notices"), [newest, question], () => [
    question &&
    el(
      "div",
      { class: "notice" },
      el("p", { class: "grow" }, `The robot asks: ${question.text}`),
      el("a", { class: "button primary", href: "#chat" }, "Answer"),
    ),
    newest.map(notice),
  ]);
}

watch(draw);
