// House rules, and the owner's own words.
import { ask, confirmed } from "./dialogs.js";
import { button, capital, dim, filePicker, item, row, saveFile, section } from "./dom.js";
import { change, heading } from "./pages.js";
import { api, live } from "./robot.js";

const rooms = () => Object.fromEntries(live.home?.rooms.map(({ name }) => [name, capital(name)]) ?? []);

async function forbid() {
  const answer = await ask("Keep the robot out", {
    fields: [
      { name: "place", label: "Where", options: { ...rooms(), everywhere: "Everywhere" } },
      { name: "from", label: "From (empty for always)", type: "time", optional: true },
      { name: "to", label: "Until", type: "time", optional: true },
      { name: "with_there", label: "Only while this is there, such as the cat", optional: true },
    ],
  });
  if (!answer) return;
  const { place, from, to, with_there } = answer;
  change(
    "POST",
    "rules",
    { place, during: from || to ? `${from}-${to}` : null, with_there: with_there || null },
    "Saved.",
  );
}

async function order() {
  const fields = [{ name: "place", label: "Clean", options: rooms() }, {
    name: "after",
    label: "Only after",
    options: rooms(),
  }];
  const answer = await ask("One room after another", { fields });
  if (answer) change("POST", "rules/prerequisites", answer, "Saved.");
}

async function define() {
  const fields = [{ name: "name", label: "Word, such as upstairs or nap time" }, {
    name: "meanings",
    label: "Rooms with commas between, or hours such as 13-15",
  }];
  const answer = await ask("A word of your own", { fields });
  if (answer) {
    change("POST", "rules/words", {
      name: answer.name,
      meanings: answer.meanings.split(",").map((part) => part.trim()),
    }, "Saved.");
  }
}

/** @param {string} words @param {string} what */
const entry = (words, what) =>
  item(
    capital(words),
    "",
    button("Remove", async () =>
      await confirmed("Remove this?", capital(words), "Remove") &&
      change("POST", "rules/forget", { what }, "Removed.")),
  );

export async function rules() {
  const reply = await api("GET", "rules");
  if (!reply) return null;
  const { times, aliases, groups } = reply.ontology, words = Object.entries({ ...times, ...aliases, ...groups });
  const exportAll = () =>
    api("GET", "rules/export").then((all) => all && saveFile("house-rules.yaml", new Blob([all.code])));
  return [
    heading("House rules", "settings", "Settings"),
    section(
      "Rules",
      reply.sentences.length
        ? reply.sentences.map((/** @type {string} */ rule, /** @type {number} */ k) => entry(rule, String(k + 1)))
        : dim("There are none yet."),
      row(button("Set an order", order), button("Add a rule", forbid, "primary")),
    ),
    section(
      "Your own words",
      words.map(([name, meaning]) => entry(`${name} means ${[meaning].flat().join(", ")}`, name)),
      row(button("Add a word", define)),
    ),
    row(
      filePicker("Import", ".yaml,.yml", (file) => change("POST", "rules/import", file, "Imported.")),
      button("Export", exportAll),
    ),
  ];
}
