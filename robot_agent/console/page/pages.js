// What the pages behind the tabs share.
import { toast } from "./dialogs.js";
import { el } from "./dom.js";
import { api } from "./robot.js";
import { forOwner } from "./words.js";

export const reload = () => dispatchEvent(new Event("reload"));

/** A change, after which the page is loaded again.
 * @param {string} method @param {string} path @param {unknown} [body] @param {string} [done] @param {() => unknown} [undo] */
export async function change(method, path, body, done, undo) {
  const reply = await api(method, path, body);
  if (reply) toast(done ?? forOwner(reply.message), undo), reload();
  return reply;
}

/** @param {string} title @param {string} parent @param {string} back */
export const heading = (
  title,
  parent,
  back,
) => [el("a", { class: "back", href: `#${parent}` }, `‹ ${back}`), el("h2", { class: "title" }, title)];
