// Small helpers. Nothing here or elsewhere parses HTML, so names, goals and models' words stay text.

export const $ = (id) => document.getElementById(id);

function build(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (name === "css") for (const pair of Object.entries(value)) node.style.setProperty(...pair);
    else if (value !== false && value !== undefined) node.setAttribute(name, value === true ? "" : value);
  }
  fill(node, children);
  return node;
}

export const el = (tag, attributes = {}, ...children) => build(document.createElement(tag), attributes, children);
export const shape = (tag, attributes = {}, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
export const button = (text, onclick, kind = "") => el("button", { type: "button", class: kind, onclick }, text);
export const dim = (...text) => el("p", { class: "dim" }, ...text);
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

export function fill(node, ...children) {
  node.replaceChildren(...children.flat(3).filter((child) => child || child === 0));
}

// Draws again only when `facts` change, and keeps the keyboard's place.
export function redraw(node, facts, make) {
  const key = JSON.stringify(facts);
  if (node.drawnFor === key) return;
  const focusable = () => [...node.querySelectorAll("button, [tabindex]")];
  const place = focusable().indexOf(document.activeElement);
  node.drawnFor = key;
  fill(node, make());
  focusable()[place]?.focus({ preventScroll: true });
}

let toastTimer;
export function toast(text) {
  $("toast").textContent = text;
  $("toast").hidden = !text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => ($("toast").hidden = true), 6000);
}

// Null if it was refused, in which case the owner has been told why.
export async function api(method, path, body, headers = {}) {
  const raw = body === undefined || body instanceof Blob;
  try {
    const response = await fetch(`api/${path}`, {
      method,
      body: raw ? body : JSON.stringify(body),
      headers: raw ? headers : { "Content-Type": "application/json" },
    });
    const reply = await response.json();
    if (response.ok) return reply;
    toast(reply.message);
  } catch {
    toast("The robot is not answering.");
  }
  return null;
}

// Not modal, so that the stop button still works.
export function ask(question, value = "") {
  const dialog = $("ask"), input = dialog.querySelector("input");
  dialog.querySelector("span").textContent = question;
  dialog.returnValue = "";
  dialog.onkeydown = (event) => { if (event.key === "Escape") dialog.close(); };
  input.value = value;
  dialog.show();
  input.select();
  return new Promise((answer) => (dialog.onclose = () => answer(dialog.returnValue ? input.value : null)));
}
