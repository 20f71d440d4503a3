// Questions to the owner, and short messages. No dialog is modal, so that Stop always works.
import { $, button, dim, el, fill, row } from "./dom.js";

const TOAST_MS = 8000;
let toastTimer = 0;

/** @param {string} text @param {() => unknown} [undo] */
export function toast(text, undo) {
  fill($("toast"), text && el("span", { class: "grow" }, text), undo && button("Undo", () => (toast(""), undo())));
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => fill($("toast")), TOAST_MS);
}

/** @param {Field} field */
export function input({ name, label, value = "", type = "text", options, optional }) {
  const control = options
    ? el(
      "select",
      { name },
      Object.entries(options).map(([key, text]) => el("option", { value: key, selected: key === value }, text)),
    )
    : el("input", {
      name,
      type,
      value,
      required: !optional,
      maxlength: 1000,
      step: type === "number" && "any",
      autocomplete: "off",
    });
  return el("label", { class: "field" }, el("span", {}, label), control);
}

/** @type {(answer: Record<string, string> | null) => void} */
let settle = () => {};

/** The fields' values, or null if it was cancelled.
 * @param {string} title @param {{ text?: string, fields?: Field[], yes?: string, danger?: boolean }} how
 * @returns {Promise<Record<string, string> | null>} */
export function ask(title, { text = "", fields = [], yes = "Save", danger = false }) {
  const dialog = /** @type {HTMLDialogElement} */ ($("ask"));
  settle(null);
  return new Promise((resolve) => {
    settle = (answer) => (dialog.close(), resolve(answer));
    const choices = row(
      button("Cancel", () => settle(null)),
      el("button", { class: danger ? "danger" : "primary" }, yes),
    );
    const form = el("form", {}, el("h2", { id: "ask-title" }, title), text && dim(text), fields.map(input), choices);
    form.onsubmit = (event) => {
      event.preventDefault();
      settle(/** @type {Record<string, string>} */ (Object.fromEntries(new FormData(form))));
    };
    dialog.onkeydown = (event) => void (event.key === "Escape" && settle(null));
    fill(dialog, form);
    dialog.show();
    form.querySelector("input")?.select();
  });
}

/** @param {string} title */
export const askName = async (title, value = "") =>
  (await ask(title, { fields: [{ name: "name", label: "Name", value }] }))?.name;

/** @param {string} title @param {string} text @param {string} yes */
export const confirmed = async (title, text, yes) => Boolean(await ask(title, { text, yes, danger: true }));
