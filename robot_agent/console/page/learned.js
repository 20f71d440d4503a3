// What the robot has learned, what it proposes, and what skills remember.
import { confirmed } from "./dialogs.js";
import { button, dim, el, fill, item, row, section } from "./dom.js";
import { render } from "./markdown.js";
import { change, heading } from "./pages.js";
import { api } from "./robot.js";
import { forOwner } from "./words.js";

/** @type {Record<string, [string, string, string][]>} */
const ACTIONS = {
  waiting: [["Reject", "reject", ""], ["Approve", "approve", "primary"]],
  approved: [["Undo it", "rollback", ""]],
};

/** @param {{ number: number, status: string, change: string }} proposal */
function entry({ number, status, change: summary }) {
  const body = el("div"), why = el("details", {}, el("summary", {}, "Why"), body);
  why.ontoggle = async () => {
    const more = await api("GET", `changes/${number}`);
    fill(
      body,
      more && [dim(forOwner(more.message.split("\n").at(-1))), more.code && el("pre", { tabindex: 0 }, more.code)],
    );
  };
  const actions = ACTIONS[status]?.map(([text, action, kind]) =>
    button(text, async () => {
      const reply = await change("POST", `changes/${number}/${action}`, undefined, "Done.");
      if (reply?.status === "failed") {
        change("GET", "changes", undefined, forOwner(reply.message.replace(/^\d+ is/, "It was")));
      }
    }, kind)
  );
  return [item(summary, status === "waiting" ? "Waits for your yes" : `It was ${status}`), why, row(actions)];
}

export async function learned() {
  const [proposed, manual, kept] = await Promise.all(["changes", "manual", "notes"].map((path) => api("GET", path)));
  const note = (/** @type {{ key: string, value: string }} */ { key, value }) =>
    item(
      key,
      value,
      button(
        "Forget",
        async () => await confirmed(`Forget ${key}?`, value, "Forget") && change("POST", "notes/forget", { key }),
      ),
    );
  return proposed && manual && kept && [
    heading("What it has learned", "settings", "Settings"),
    section(
      "Proposed changes",
      proposed.changes.length ? proposed.changes.map(entry) : dim("Nothing has been proposed."),
    ),
    kept.notes.length > 0 && section("What skills remember", kept.notes.map(note)),
    el("section", { class: "group manual" }, render(manual.markdown)),
  ];
}
