// Starting a clean, following it, and its summary.
import { input } from "./dialogs.js";
import { button, capital, dim, el, redraw, row } from "./dom.js";
import { api, live } from "./robot.js";
import { figures, forOwner, goalWords, minutes, outcome } from "./words.js";

export const options = { power: "normal", passes: 1 };
const bar = el("progress", { max: 1, "aria-label": "Progress" }), timeLeft = dim();
/** The job whose end this page waits for. */
let followed = 0;

export function cleaningOptions() {
  const suction = input({
    name: "power",
    label: "Suction",
    value: options.power,
    options: { quiet: "Quiet", normal: "Normal", max: "Max" },
  });
  const passes = input({
    name: "passes",
    label: "Passes",
    value: String(options.passes),
    options: { 1: "Once", 2: "Twice", 3: "3 times" },
  });
  const form = el("form", { class: "row options" }, !live.status?.lacks.includes("vacuum") && suction, passes);
  form.onchange = () => {
    const values = new FormData(form);
    Object.assign(options, { power: values.get("power") ?? "normal", passes: Number(values.get("passes")) });
  };
  return form;
}

/** @param {string} text @param {string} path @param {unknown} [body] */
const command = (text, path, kind = "", body) => button(text, () => api("POST", path, body), kind);

/** @param {Job} job */
function showProgress({ minutes: spent, expected_minutes: expected }) {
  if (expected) bar.value = Math.min(spent / expected, 0.97);
  else bar.removeAttribute("value");
  const left = !expected
    ? ""
    : spent < expected
    ? ` · about ${minutes(expected - spent)} left`
    : " · taking longer than expected";
  timeLeft.textContent = `${spent < 1 ? "Just started" : `${minutes(spent)} so far`}${left}`;
}

/** @param {Element} card @param {Status} status */
export function jobCard(card, status) {
  const { state, job, docked } = status, busy = job && !job.report, report = job?.number === followed && job.report;
  if (busy) (followed = job.number), showProgress(job);
  redraw(card, [state, docked, job?.number, report], () => {
    if (state === "stopped") {
      return [dim("The robot won't move until you release it."), row(command("Release the stop", "resume", "primary"))];
    }
    if (busy) {
      const hold = state === "paused" ? command("Resume", "continue", "primary") : command("Pause", "pause");
      return [
        el("h2", {}, capital(goalWords(job))),
        bar,
        timeLeft,
        row(command("End", "cancel"), command("Dock", "dock"), hold),
      ];
    }
    if (report && report.episode) {
      const close = button("Close", () => ((followed = 0), jobCard(card, status)), "primary");
      return [
        el("h2", {}, `${outcome(report)}: ${goalWords(job)}`),
        dim(`${figures(report)}. ${report.status === "cancelled" ? "" : forOwner(report.message)}`),
        row(el("a", { class: "button", href: `#runs/${report.episode}` }, "Details"), close),
      ];
    }
    return [
      cleaningOptions(),
      row(!docked && command("Dock", "dock"), command("Clean everywhere", "clean-home", "primary", options)),
    ];
  });
}
