// What a running skill is waiting to be told.
import { $, api, button, el, redraw } from "./dom.js";

export function showQuestion(question) {
  redraw($("question"), question, () => question && el("div", { class: "card" }, el("h2", {}, question.text), replies(question)));
}

function replies({ number, options }) {
  const answer = (text) => api("POST", "answer", { text, question: number });
  if (options.length) return el("div", { class: "row fill" }, options.map((option) => button(option, () => answer(option), "primary")));
  const words = el("input", { class: "grow", required: true, maxlength: 1000, autocomplete: "off", "aria-label": "Answer" });
  const send = (event) => { event.preventDefault(); answer(words.value); };
  return el("form", { class: "row", onsubmit: send }, words, el("button", { class: "primary" }, "Answer"));
}
