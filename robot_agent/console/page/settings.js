// Limits, privacy and backups, and the way to the other settings.
import { confirmed, input } from "./dialogs.js";
import { button, dim, el, filePicker, link, row, section } from "./dom.js";
import { change } from "./pages.js";
import { api } from "./robot.js";

/** @param {{ speed_m_s: number, quiet_hours: string[] | null, new_skills: string }} now */
function limits(now) {
  const [from, to] = now.quiet_hours?.map((time) => time.slice(0, 5)) ?? [], speed = String(now.speed_m_s);
  const speeds = { [speed]: `${speed} m/s`, 0.1: "Very slow (0.1 m/s)", 0.2: "Slow (0.2 m/s)", 1: "As fast as it can" };
  const form = el(
    "form",
    {},
    input({ name: "speed", label: "Top speed", value: speed, options: speeds }),
    row(
      input({ name: "from", label: "Quiet from", type: "time", value: from, optional: true }),
      input({ name: "to", label: "Quiet until", type: "time", value: to, optional: true }),
    ),
    dim("In quiet hours it cleans with quiet suction only. Leave both empty for none."),
    input({
      name: "new_skills",
      label: "A newly written skill",
      value: now.new_skills,
      options: { ask: "Waits for my yes", run: "Runs at once" },
    }),
    row(el("button", { class: "primary" }, "Save")),
  );
  form.onsubmit = (event) => {
    event.preventDefault();
    const given = Object.fromEntries(new FormData(form)),
      quiet_hours = given.from || given.to ? `${given.from}-${given.to}` : "none";
    const before = { speed: now.speed_m_s, quiet_hours: from ? `${from}-${to}` : "none", new_skills: now.new_skills };
    change(
      "POST",
      "limits",
      { speed: Number(given.speed), quiet_hours, new_skills: given.new_skills },
      "Saved.",
      () => change("POST", "limits", before, "Undone."),
    );
  };
  return form;
}

/** @param {File} file */
const restore = async (file) =>
  await confirmed(
    "Restore this backup?",
    "It replaces the maps, skills and memory. A copy of the present ones is kept on the robot.",
    "Yes",
  ) &&
  change("POST", "restore", file, "Restored.");

export async function settings() {
  const [now, photos] = await Promise.all([api("GET", "limits"), api("POST", "photos", {})]);
  if (!now || !photos) return null;
  const off = photos.message.includes("(off)");
  const erase = (/** @type {string} */ action) => async () =>
    await confirmed(
      "Erase the robot's photos?",
      "It will forget where it saw things, until it sees them again.",
      "Erase",
    ) && change("POST", "photos", { action }, "Erased.");
  return [
    section(
      "Your home",
      link("House rules", "Rooms and times that are off limits", "settings/rules"),
      link("Floors", "Name, switch, import and export", "settings/floors"),
      link("What it has learned", "And the changes that it proposes", "settings/learned"),
    ),
    section("Speed and quiet hours", limits(now)),
    section(
      "Photos",
      dim(photos.message.replace(/ Those that.*/, "")),
      row(
        off
          ? button("Keep photos", () => change("POST", "photos", { action: "on" }, "Photos are kept."))
          : button("Stop keeping them", erase("off")),
        button("Erase", erase("erase")),
      ),
    ),
    section(
      "Backup",
      dim("One file, with the maps, skills, schedules and all that the robot has learned."),
      row(
        el("a", { class: "button", href: "api/backup", download: true }, "Download"),
        filePicker("Restore", ".db", restore),
      ),
    ),
  ];
}
