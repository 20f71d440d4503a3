// One conversation: sentences and replies, previews, and a skill's questions and photos.
import { askName } from "./dialogs.js";
import { button, dim, el, redraw, row } from "./dom.js";
import { api, live, request, watch } from "./robot.js";
import { figures, forOwner, goalWords, minutes, outcome } from "./words.js";

const LINES_KEPT = 60;
const EXAMPLES = ["Clean the dirtiest room", "How is your battery?", "Clean every day at 10"];
export const SPOKEN = ["said", "photo"];

/** @type {Line[]} */
let lines = JSON.parse(localStorage.getItem("lines") ?? "[]");
let pending = 0, waitsForYes = false, lessonSeen = 0, jobSeen = 0;
const log = el("div", { role: "log" }), open = el("div", { "aria-live": "polite" });
const scroller = el("div", { class: "scroll", tabindex: 0, role: "group", "aria-label": "Conversation" }, log, open);
const box = el("input", {
  class: "grow",
  required: true,
  maxlength: 1000,
  autocomplete: "off",
  "aria-label": "Message",
  placeholder: "Tell the robot anything",
});
const form = el("form", { class: "compose" }, box, button("Teach", teach), el("button", { class: "primary" }, "Send"));
const view = el("div", { class: "chat" }, scroller, form);

export const chat = () => (setTimeout(toEnd), view);
const toEnd = () => scroller.scrollTo(0, scroller.scrollHeight);

/** @param {Line} line */
function add(line) {
  if (line.key && lines.some((other) => other.key === line.key)) return;
  lines = [...lines, line].slice(-LINES_KEPT);
  localStorage.setItem("lines", JSON.stringify(lines));
}

/** @param {string} text @param {string} path @param {unknown} body */
async function send(text, path, body) {
  add({ by: "me", text });
  [box.value, waitsForYes] = ["", false];
  pending += 1;
  draw();
  const reply = await request("POST", path, body).catch((error) => ({ message: error.message }));
  pending -= 1;
  waitsForYes = !reply.lesson && (reply.status === "waiting" || /Did you mean/.test(reply.message));
  lessonSeen = reply.lesson ?? lessonSeen;
  if (path !== "answer" && !reply.lesson && reply.message) add({ by: "robot", text: forOwner(reply.message) });
  draw();
}

/** @param {string} text */
const tell = (text) => send(text, "tell", { text, preview: true });

/** Typed words answer an open question, or correct an open preview. The words that stop the robot always go through.
 * @param {string} text */
function say(text) {
  const { question, lesson } = live.status ?? {};
  if (/^\W*(stop|halt|cancel|pause|dock)\W*$/i.test(text)) return tell(text);
  if (question && !question.options.length) return send(text, "answer", { text, question: question.number });
  if (!lesson?.open || lesson.status === "thinking") return tell(text);
  const answer = /^\W*(yes|no)\W*$/i.test(text) ? /y/i.test(text) : text;
  send(text, `lessons/${lesson.number}/answer`, { answer });
}

async function teach() {
  const goal = box.value,
    name = form.reportValidity() && await askName("A short name to start it by", goal.length <= 60 ? goal : "");
  if (name) send(goal, "lessons", { goal, name: name === goal ? null : name });
}

/** @param {Line} line */
function bubble({ by, text, photo }) {
  const source = `api/photos/${photo}`;
  const picture = photo &&
    el("a", { href: source, target: "_blank" }, el("img", { src: source, alt: "Photo", onload: toEnd }));
  return el("div", { class: `bubble ${by}` }, picture, el("p", {}, text));
}

/** @param {Lesson} lesson */
function preview(lesson) {
  const answer = (/** @type {boolean} */ given) => api("POST", `lessons/${lesson.number}/answer`, { answer: given });
  if (lesson.status === "thinking") return [el("p", {}, "Working it out…"), row(button("Cancel", () => answer(false)))];
  return [
    el("p", {}, forOwner(lesson.message) || "This is what I would do."),
    lesson.code && [
      el("ul", {}, lesson.preview?.map((sentence) => el("li", {}, sentence))),
      dim(
        `About ${minutes(lesson.expected_minutes ?? 0)} and ${
          Math.round(lesson.expected_battery_percent ?? 0)
        }% battery. To change it, say how below.`,
      ),
      el("details", {}, el("summary", {}, "Python"), el("pre", { tabindex: 0 }, lesson.code)),
    ],
    row(button("Reject", () => answer(false)), lesson.code && button("Accept", () => answer(true), "primary")),
  ];
}

/** @param {Status} status */
function takeNews({ notices, lesson, job, question }) {
  for (const { kind, text, photo, at_s, number } of notices) {
    if (SPOKEN.includes(kind)) add({ by: "robot", text, photo, key: `${at_s}.${number}` });
  }
  if (
    question &&
    lines.findLast((line) => line.key?.startsWith("asked"))?.key !== `asked ${job?.number}.${question.number}`
  ) {
    lines = lines.map((line) => line.key?.startsWith("asked") ? { ...line, key: undefined } : line);
    add({ by: "robot", text: question.text, key: `asked ${job?.number}.${question.number}` });
  }
  if (lesson?.open) lessonSeen = lesson.number;
  else if (lesson && lesson.number === lessonSeen) {
    const kept = lesson.message?.startsWith("Learned.") ? "Learned. It is under Routines." : forOwner(lesson.message);
    add({ by: "robot", text: lesson.status === "cancelled" ? "Then nothing changes." : kept });
    lessonSeen = 0;
  }
  if (job && !job.report) jobSeen = job.number;
  else if (job?.report && job.number === jobSeen) {
    add({
      by: "robot",
      text: `${outcome(job.report)}: ${goalWords(job)}. ${job.report.episode ? `${figures(job.report)}.` : ""}`,
    });
    jobSeen = 0;
  }
}

function draw() {
  if (live.status) takeNews(live.status);
  const { question, lesson } = live.status ?? {}, before = scroller.scrollHeight;
  redraw(log, lines, () =>
    lines.length ? lines.map(bubble) : [
      dim("Give it a job, ask it something, or set a schedule or a rule. For example:"),
      el("div", { class: "chips wrap" }, EXAMPLES.map((text) => button(text, () => ((box.value = text), box.focus())))),
    ]);
  redraw(open, [question, lesson, pending, waitsForYes], () => [
    lesson?.open && el("div", { class: "bubble robot wide" }, preview(lesson)),
    question &&
    row(
      question.options.map((text) =>
        button(text, () => send(text, "answer", { text, question: question.number }), "primary")
      ),
    ),
    waitsForYes && row(button("No", () => tell("no")), button("Yes", () => tell("yes"), "primary")),
    pending > 0 && el("div", { class: "bubble robot" }, dim("Reading…")),
  ]);
  if (scroller.scrollHeight !== before) toEnd();
}

form.addEventListener("submit", (event) => (event.preventDefault(), say(box.value)));
watch(draw);
