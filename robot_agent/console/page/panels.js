// The tabs under the goal box. Each panel is a function that returns its content.
import { $, api, ask, button, capital, dim, el, fill, redraw, toast } from "./dom.js";
import { render } from "./markdown.js";

const PANELS = { Home: home, Skills: skills, Manual: manual, Changes: changes, Schedules: schedules, Runs: runs, Setup: setup };
const heading = (text) => el("h3", {}, text);
const item = (title, detail, ...more) => el("div", { class: "row item" }, el("div", { class: "grow" }, title, detail && dim(detail)), more);
const row = (...children) => el("div", { class: "row wrap" }, children);
const cameraBox = el("div", { class: "camera" }), lists = el("div"), lastStop = el("p");
let open = "Home", status = null, framesShown = 0, viewFloor;

export function enablePanels(onViewFloor) {
  viewFloor = onViewFloor;
  $("tabs").onkeydown = (event) => {
    const names = Object.keys(PANELS), step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!step) return;
    openPanel(names.at((names.indexOf(open) + step) % names.length));
    $("tabs").querySelector("[aria-selected=true]").focus();
  };
  setInterval(refreshCamera, 700);
  openPanel(open);
}

export async function openPanel(name = open) {
  open = name;
  redraw($("tabs"), open, () => Object.keys(PANELS).map((each) =>
    el("button", { role: "tab", "aria-selected": String(each === open), onclick: () => openPanel(each) }, each)));
  const content = await PANELS[name]();
  if (name === open) fill($("panel"), content);
}

export function takeStatus(next) {
  const progress = (each) => [each?.job?.report?.status, each?.lesson?.status, each?.floor].join();
  const moved = progress(next) !== progress(status);
  status = next;
  const stop = status.last_stop;
  lastStop.textContent = stop ? `${new Date(1000 * stop.at_s).toLocaleTimeString()}: ${stop.why}` : "It has not stopped since it was switched on.";
  if (moved && ["Skills", "Manual", "Changes", "Runs"].includes(open)) openPanel();
}

export function takeHome({ rooms, things, keep_outs, obstacles = [] }) {
  const lift = (name) => button("Lift", () => act("POST", "keep-outs/lift", { name }), "small");
  const photo = ([x, y], name = "") => {
    const source = `api/photo.jpg?${new URLSearchParams({ x, y, name })}`;
    return el("img", { src: source, alt: "", onerror: (event) => event.target.remove() });
  };
  const age = (days) => (days === 99 ? "not cleaned yet" : days < 1 ? "cleaned today" : `cleaned ${Math.round(days)} days ago`);
  const about = (room) => `${Math.round(room.area)} m² · ${Math.round(100 * room.dirt)}% dirty · ${age(room.days_since_clean)}`;
  const spots = obstacles.map((at) => at.map((metres) => Math.round(5 * metres) / 5));
  redraw(lists, [rooms.map((room) => [room.name, room.closed, about(room)]), things.map((t) => [t.name, t.room, t.avoided]), keep_outs.map((k) => k.name), spots], () => [
    rooms.length > 0 && [heading("Rooms"), rooms.map((room) => item(room.name, about(room), room.closed && lift(room.name)))],
    keep_outs.length > 0 && [heading("Keep-outs"), keep_outs.map(({ name }) => item(name, "", lift(name)))],
    heading("Things"),
    things.map((thing) => item(thing.name, `In the ${thing.room}`, thing.seen && photo(thing.at, thing.name), thing.avoided && lift(thing.name))),
    spots.map((at) => item("Something on the floor", "Left alone", photo(at))),
  ]);
}

async function act(method, path, body) {
  const reply = await api(method, path, body);
  if (reply?.message) toast(reply.message);
  if (reply) openPanel();
}

function filePicker(text, accept, onFile) {
  const input = el("input", { type: "file", accept, hidden: true, onchange: () => input.files[0] && onFile(input.files[0]) });
  return [button(text, () => input.click()), input];
}

// Its details are fetched when it is opened.
function folded(title, detail, load) {
  const body = el("div"), box = el("details", { class: "item" }, el("summary", {}, title, detail && dim(detail)), body);
  box.ontoggle = async () => box.open && fill(body, await load());
  return box;
}

async function refreshCamera() {
  if (open !== "Home" || document.hidden || !status || status.frames === framesShown) return;
  framesShown = status.frames;
  const picture = el("img", { src: `api/camera.jpg?${framesShown}`, alt: "What the robot sees" });
  const [reply] = await Promise.all([api("GET", "detections"), picture.decode().catch(() => {})]);
  fill(cameraBox, picture, reply?.detections.map(({ label, box }) => {
    const sides = ["left", "top", "width", "height"].map((side, k) => [side, `${100 * box[k]}%`]);
    return el("span", { css: Object.fromEntries(sides) }, label);
  }));
}

function home() {
  async function show(photo) {
    const name = await ask(photo ? "What is in the middle of the photo?" : "Put it in front of the camera. What is it called?");
    if (!name) return;
    if (!photo) toast("Turn it about for five seconds.");
    act("POST", `things/show?${new URLSearchParams({ name })}`, photo);
  }
  return [cameraBox, lists, row(button("Show it a thing", () => show()), filePicker("Name a photo", "image/*", show))];
}

async function skills() {
  async function details(name) {
    const path = `skills/${encodeURIComponent(name)}`, skill = await api("GET", path);
    return skill && [
      el("pre", {}, skill.code),
      skill.evidence.map(({ kind, passes, failures }) => dim(`${capital(kind)}: ${passes} passed, ${failures} failed`)),
      skill.versions.toReversed().map((v, k) => item(`Version ${v.version}`, `${v.when}, by ${v.author}`,
        k > 0 && v.goal !== "(removed)" && button("Go back to this", () => act("POST", `${path}/rollback/${v.version}`), "small"))),
      row(skill.ready && button("Run", () => api("POST", "goals", { goal: name }), "small primary"),
        skill.version && button("Remove", () => act("DELETE", path), "small")),
    ];
  }
  return (await api("GET", "skills"))?.skills.map(({ name, description }) =>
    folded(capital(name.replaceAll("_", " ")), description, () => details(name)));
}

async function manual() {
  return render((await api("GET", "manual"))?.markdown ?? "");
}

async function changes() {
  const ACTIONS = { waiting: [["Approve", "approve", "primary"], ["Reject", "reject", ""]], approved: [["Roll back", "rollback", ""]] };
  async function details({ number, status: state }) {
    const change = await api("GET", `changes/${number}`);
    return change && [
      el("p", {}, change.message.split("\n").at(-1)),
      change.code && el("pre", {}, change.code),
      change.episodes.map((run) => dim(`Run ${run.number}, ${run.when}: ${run.outcome}`)),
      row(ACTIONS[state]?.map(([text, action, kind]) => button(text, () => act("POST", `changes/${number}/${action}`), `small ${kind}`))),
    ];
  }
  const reply = await api("GET", "changes");
  return reply && [dim(reply.message), reply.changes.map((each) => folded(each.change, capital(each.status), () => details(each)))];
}

async function schedules() {
  const goal = el("input", { class: "grow", required: true, value: "clean the house", "aria-label": "Goal to schedule", css: { "flex-basis": "100%" } });
  const at = el("input", { type: "time", required: true, value: "10:00", "aria-label": "Time" });
  const choices = ["daily", "weekdays", "weekends", "mon", "tue", "wed", "thu", "fri", "sat", "sun"];
  const days = el("select", { "aria-label": "Days", class: "grow" }, choices.map((day) => el("option", { value: day }, capital(day))));
  const add = (event) => { event.preventDefault(); act("POST", "schedules", { goal: goal.value, at: at.value, days: days.value }); };
  const reply = await api("GET", "schedules");
  return reply && [
    dim(reply.message),
    reply.schedules.map((each) => item(each.goal, `${each.at}, ${each.days.length > 26 ? "daily" : each.days}`,
      button("Remove", () => act("DELETE", `schedules/${each.number}`), "small"))),
    el("form", { class: "row wrap", onsubmit: add }, goal, at, days, el("button", { class: "primary" }, "Add")),
  ];
}

async function runs() {
  const reply = await api("GET", "runs");
  return reply && [
    heading("Why it last stopped"), lastStop, heading("Past runs"), dim(reply.message),
    reply.episodes.map((run) => item(run.outcome, `${run.when} · ${run.minutes} min`)),
  ];
}

async function setup() {
  async function rename({ number, name }) {
    const to = await ask("A name for this floor", name);
    if (to) act("POST", `floors/${number}/rename`, { name: to });
  }
  async function moveTo(number) {
    await act("POST", "floors/switch", { number });
    viewFloor(null);
  }
  const restore = async (file) => (await ask("This replaces the maps, skills and memory. Type yes to go on.")) === "yes" && act("POST", "restore", file);
  const reply = await api("GET", "floors");
  return reply && [
    heading("Floors"),
    reply.floors.map((floor) => {
      const here = floor.number === status?.floor;
      return item(floor.name, here && "The robot is here", button("View", () => viewFloor(here ? null : floor.number), "small"),
        button("Rename", () => rename(floor), "small"), !here && button("Switch", () => moveTo(floor.number), "small"));
    }),
    row(button("Start a new floor here", () => moveTo(null))),
    heading("Backup"), dim("One file, with the maps, skills, schedules and all that the robot has learned."),
    row(el("a", { class: "button", href: "api/backup", download: true }, "Download"), filePicker("Restore", ".db", restore)),
    heading("For programs"), el("a", { href: "openapi.json" }, "The HTTP API's schema"),
  ];
}
