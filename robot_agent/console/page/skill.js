// One skill: its steps, its Python and its versions.
import { askName, confirmed } from "./dialogs.js";
import { button, capital, dim, el, item, row, section } from "./dom.js";
import { change, heading } from "./pages.js";
import { api, request } from "./robot.js";
import { forOwner, quoted, skillTitle } from "./words.js";

/** @param {string} name */
export async function skillPage(name) {
  const path = `skills/${encodeURIComponent(name)}`;
  const [skill, plain] = await Promise.all([api("GET", path), api("GET", `${path}/steps`)]);
  if (!skill || !plain) return null;
  const leave = () => (location.hash = "routines");

  async function rename() {
    const to = await askName("Rename the skill", skillTitle(name));
    if (to && await api("POST", `${path}/rename`, { to })) leave();
  }
  async function remove() {
    if (!await api("DELETE", path)) return;
    leave();
    change("GET", "skills", undefined, "Removed.", () => change("POST", `${path}/restore`, undefined, "It is back."));
  }
  const release = async () =>
    await confirmed("Run it again as it is?", "It may fail in the same way.", "Allow") &&
    change("POST", `${path}/release`);
  const versions = skill.versions.toReversed().map((
    /** @type {Reply} */ { version, when, goal },
    /** @type {number} */ k,
  ) =>
    item(
      k ? when : "The present one",
      goal,
      k > 0 && goal !== "(removed)" &&
        button(
          "Go back to this",
          () => change("POST", `${path}/rollback/${version}`, undefined, "That version is back."),
        ),
    )
  );
  return [
    heading(skillTitle(name), "routines", "Routines"),
    skill.held &&
    section(
      "It is on hold",
      dim("It failed last time, so the robot won't start it."),
      row(button("Allow", release), button("Try to mend it", () => change("POST", `${path}/repair`))),
    ),
    section(
      "What it would do now",
      el("ol", {}, plain.steps.map((/** @type {string} */ step) => el("li", {}, capital(step)))),
      [forOwner(plain.message), ...plain.otherwise].map((sentence) => sentence && dim(sentence)),
      row(
        skill.version && [button("Remove", remove), button("Rename", rename)],
        skill.ready &&
          button("Run", async () => await api("POST", "goals", { goal: name }) && (location.hash = "map"), "primary"),
      ),
    ),
    el(
      "details",
      { class: "group" },
      el("summary", {}, "Python"),
      skill.version ? editor(path, skill.code) : el("pre", { tabindex: 0 }, skill.code),
    ),
    versions.length > 1 && section("Versions", versions),
  ];
}

/** A refusal stays beside the code, and the edit is kept.
 * @param {string} path @param {string} code */
function editor(path, code) {
  const area = el("textarea", {
    rows: code.split("\n").length + 2,
    spellcheck: "false",
    autocapitalize: "off",
    wrap: "off",
    "aria-label": "Python",
  }, code);
  const verdict = el("p", { role: "status" });
  async function save() {
    verdict.textContent = "Checking it…";
    try {
      await request("POST", `${path}/source`, { source: area.value });
      change("GET", path, undefined, "It passed its checks, and is saved.");
    } catch (error) {
      verdict.textContent = quoted(/** @type {Error} */ (error).message);
    }
  }
  return [area, verdict, row(button("Check and save", save, "primary"))];
}
