// Schedules and triggers, and the list of skills.
import { ask, confirmed } from "./dialogs.js";
import { button, capital, dim, el, filePicker, item, link, row, saveFile, section } from "./dom.js";
import { change } from "./pages.js";
import { api } from "./robot.js";
import { skillTitle } from "./words.js";

/** @type {Record<string, string>} */
const DAYS = {
  "mon,tue,wed,thu,fri,sat,sun": "Every day",
  "mon,tue,wed,thu,fri": "Weekdays",
  "sat,sun": "Weekends",
  mon: "Mondays",
  tue: "Tuesdays",
  wed: "Wednesdays",
  thu: "Thursdays",
  fri: "Fridays",
  sat: "Saturdays",
  sun: "Sundays",
};
/** @typedef {{ name: string, version: string, description: string }} Listed */

/** @param {string} days */
const daysWords = (days) =>
  DAYS[days] ?? (/^\d/.test(days) ? `Once, on ${days}` : days.split(",").map(capital).join(", "));

/** @param {Schedule} [old] */
async function edit(old) {
  const days = old?.days || Object.keys(DAYS)[0];
  const timing = old?.when
    ? [{ name: "cool_down", label: "Least minutes between starts", type: "number", value: String(old.cool_down_min) }]
    : [
      { name: "at", label: "Time", type: "time", value: old?.at ?? "10:00" },
      { name: "days", label: "Days", value: days, options: { ...DAYS, [days]: daysWords(days) } },
    ];
  const said = old?.goal.replaceAll("_", " ") ?? "clean the house";
  const answer = await ask(old ? "Change the schedule" : "New schedule", {
    fields: [{ name: "goal", label: "What to do", value: said }, ...timing],
  });
  if (answer) {
    change(
      "POST",
      old ? `schedules/${old.number}` : "schedules",
      old && answer.goal === said ? { ...answer, goal: null } : answer,
      "Saved.",
    );
  }
}

/** @param {Schedule} schedule @param {Listed[]} skills */
function scheduleItem(schedule, skills) {
  const { number, goal, when, at, days, suspended } = schedule, path = `schedules/${number}`;
  const title = capital(skills.find((skill) => skill.name === goal)?.description ?? goal);
  const remove = async () =>
    await confirmed("Remove this schedule?", title, "Remove") && change("DELETE", path, undefined, "Removed.");
  const onchange = () =>
    change("POST", path, { suspended: !suspended }, suspended ? "It is on again." : "It is suspended.");
  const timing = !when
    ? `${daysWords(days)} at ${at}`
    : when.startsWith("due_")
    ? "Whenever that happens"
    : `Whenever: ${when.replaceAll("_", " ")}`;
  return [
    item(
      title,
      timing,
      el("input", { type: "checkbox", role: "switch", checked: !suspended, "aria-label": `On: ${title}`, onchange }),
    ),
    el("div", { class: "chips" }, button("Change", () => edit(schedule)), button("Remove", remove)),
  ];
}

export async function routines() {
  const [timed, listed, gone] = await Promise.all(
    ["schedules", "skills", "removed-skills"].map((path) => api("GET", path)),
  );
  if (!timed || !listed || !gone) return null;
  /** @type {Listed[]} */
  const skills = listed.skills;
  const taught = skills.filter((skill) => skill.version !== "built in" && !/^(due|scheduled)_/.test(skill.name));
  const entry = (/** @type {Listed} */ { name, description }) =>
    link(skillTitle(name), description, `routines/${encodeURIComponent(name)}`);
  const exportAll = () =>
    api("GET", "skill-file").then((reply) => reply && saveFile("skills.py", new Blob([reply.code])));
  return [
    section(
      "Schedules",
      timed.schedules.map((/** @type {Schedule} */ each) => scheduleItem(each, skills)),
      !timed.schedules.length &&
        dim("Nothing is scheduled. You can also say it in Chat, as in “clean the hall whenever the dog leaves it”."),
      row(button("Add a schedule", () => edit(), "primary")),
    ),
    section(
      "Your skills",
      taught.length ? taught.map(entry) : dim("What you teach in Chat appears here."),
      row(
        filePicker("Import", ".py", (file) => change("POST", "skill-file", file)),
        taught.length > 0 && button("Export", exportAll),
      ),
    ),
    gone.removed.length > 0 &&
    section(
      "Removed skills",
      gone.removed.map((/** @type {string} */ name) =>
        item(
          skillTitle(name),
          "",
          button(
            "Bring back",
            () => change("POST", `skills/${encodeURIComponent(name)}/restore`, undefined, "It is back."),
          ),
        )
      ),
    ),
    section("Built-in skills", skills.filter((skill) => skill.version === "built in").map(entry)),
  ];
}
