// The goal box, and the preview of a new skill.
import { $, api, ask, button, dim, el, fill, redraw } from "./dom.js";
import { showPlan } from "./tools.js";

let mine = 0;  // a lesson that is over is shown only where it was seen open

async function start(path, body) {
  const reply = await api("POST", path, body);
  if (!reply) return;
  $("goal").value = "";
  mine = reply.lesson ?? 0;
  showReply(reply);
}

const tell = (text) => start("tell", { text, preview: true });

function showReply({ message, status, lesson }) {
  const choices = status === "waiting" && el("div", { class: "row fill" }, button("Yes", () => tell("yes"), "primary"), button("No", () => tell("no")));
  fill($("reply"), message && !lesson && [el("p", {}, message), choices]);
}

$("goal-form").onsubmit = (event) => {
  event.preventDefault();
  tell($("goal").value);
};
$("teach").onclick = async () => {
  if (!$("goal-form").reportValidity()) return;
  const goal = $("goal").value, name = await ask("A short name to start it by", goal.length <= 60 ? goal : "");
  if (name) start("lessons", { goal, name: name === goal ? null : name });
};

export function showLesson(lesson) {
  if (lesson?.open) mine = lesson.number;
  if (lesson?.number !== mine || lesson.status === "cancelled") lesson = null;
  showPlan(lesson?.open ? (lesson.events ?? []).map((event) => event.target).filter(Boolean) : []);
  redraw($("lesson"), lesson, () => lesson && [el("h2", {}, lesson.goal), content(lesson)]);
}

function content(lesson) {
  const answer = (given) => api("POST", `lessons/${lesson.number}/answer`, { answer: given });
  if (!lesson.open) {
    const close = () => { mine = 0; showLesson(null); };
    const outcome = lesson.message.startsWith("Learned.") ? "Learned. It is under Skills." : lesson.message;
    return el("div", { class: "row" }, el("p", { class: "grow" }, outcome), button("Close", close));
  }
  if (lesson.status === "thinking") {
    return el("div", { class: "row" }, el("p", { class: "grow" }, "Working it out…"), button("Cancel", () => answer(false)));
  }
  const words = el("input", { class: "grow", required: true, maxlength: 1000, "aria-label": "Correction", placeholder: "Say what to change" });
  const correct = (event) => { event.preventDefault(); answer(words.value); };
  return [
    lesson.message && el("p", {}, lesson.message),
    lesson.code && [
      el("ul", {}, lesson.preview.map((sentence) => el("li", {}, sentence))),
      dim(`About ${Math.round(lesson.expected_minutes)} min and ${Math.round(lesson.expected_battery_percent)}% battery.`),
      el("details", {}, el("summary", {}, "Code"), el("pre", {}, lesson.code)),
    ],
    el("form", { class: "row", onsubmit: correct }, words, el("button", {}, "Correct")),
    el("div", { class: "row fill" }, lesson.code && button("Accept", () => answer(true), "primary"), button("Reject", () => answer(false))),
  ];
}
