// Things, obstacles and drop marks on the map: look at one, name it, or dismiss it.
import { ask, askName, confirmed, toast } from "./dialogs.js";
import { button, capital, dim, el, filePicker, redraw, row } from "./dom.js";
import { api, live } from "./robot.js";
import { apart } from "./viewport.js";
import { forOwner } from "./words.js";

/** @typedef {{ title: string, at: Point, thing?: Thing, drop?: { number: number, confirmed: boolean } }} Mark */
/** @type {Mark | null} */ let picked = null;
/** @type {Mark[]} */ let drops = [];
let cliffsListed = 0;

export const forget = () => void ((picked = null), (cliffsListed = -1));

/** @param {Plan} home @returns {Mark[]} */
function marks({ things, obstacles = [] }) {
  const unnamed = obstacles.filter((at) => things.every((thing) => apart(thing.at, at) > 0.3));
  const title = (/** @type {Thing} */ { name }) =>
    name.startsWith("unknown") ? "Something on the floor" : capital(name);
  return [
    ...things.map((thing) => ({ title: title(thing), at: thing.at, thing })),
    ...unnamed.map((at) => ({ title: "Something on the floor", at })),
    ...drops,
  ];
}

/** @param {Point} at @param {number} reachM */
export function pickNear(at, reachM) {
  const [nearest] = marks(/** @type {Plan} */ (live.home)).sort((a, b) => apart(a.at, at) - apart(b.at, at));
  picked = nearest && apart(nearest.at, at) < (nearest.drop ? 1 : reachM) ? nearest : { title: "This place", at };
}

/** @param {Element} card @param {Plan} home @param {() => void} changed */
export function thingCard(card, home, changed) {
  if (cliffsListed !== home.cliffs.length) {
    cliffsListed = home.cliffs.length;
    api("GET", "drops").then((reply) => {
      drops = reply?.drops.map((/** @type {Reply} */ drop) => ({
        title: `Drop in ${drop.room || "the home"}`,
        at: [drop.x, drop.y],
        drop,
      })) ?? [];
      changed();
    });
  }
  /** @param {string} path @param {unknown} body */
  async function act(path, body) {
    const reply = await api("POST", path, body);
    if (reply) toast(forOwner(reply.message)), forget(), changed();
  }
  const all = marks(home), mark = picked;
  redraw(card, mark ?? all.map((each) => each.title), () =>
    mark ? details(mark, act, () => (forget(), changed())) : [
      dim(
        all.length
          ? "Tap something to look at it, or tap a place to name it."
          : "The robot has seen nothing yet. Tap a place to name it.",
      ),
      el("div", { class: "chips" }, all.map((each) => button(each.title, () => ((picked = each), changed())))),
      row(button("Show it a thing", () => show()), filePicker("Name a photo", "image/*", show)),
    ]);
}

/** @param {Mark} mark @param {(path: string, body: unknown) => unknown} act @param {() => void} close */
function details({ title, at: [x, y], thing, drop }, act, close) {
  async function name() {
    const to = await askName("What is it?", thing?.name.startsWith("unknown") ? "" : thing?.name);
    if (to && thing) act("things/rename", { thing: thing.name, name: to });
    else if (to) act("things", { name: to, x, y });
  }
  /** @param {string} question @param {string} text @param {string} yes @param {string} path @param {unknown} body */
  const asking = (question, text, yes, path, body) =>
    button(yes, async () => await confirmed(question, text, yes) && act(path, body));
  async function keepAway() {
    const answer = await ask(`Keep away from ${thing?.name}`, {
      fields: [{ name: "radius", label: "Distance in metres", value: "0.5", type: "number" }],
    });
    if (answer) act("things/enlarge", { thing: thing?.name, radius_m: Number(answer.radius) });
  }
  const photo = el("img", {
    src: `api/photo.jpg?${new URLSearchParams({ x: String(x), y: String(y), name: thing?.name ?? "" })}`,
    alt: "",
    class: "thumb",
  });
  photo.onerror = () => photo.remove();
  const about = drop
    ? (drop.confirmed ? "You said that it is real." : "It could be stairs, or just a dark rug.")
    : thing && `In ${thing.room}`;
  return [
    el(
      "div",
      { class: "item" },
      !drop && photo,
      el("div", { class: "grow" }, el("h2", {}, title), dim(about)),
      button("Close", close),
    ),
    row(
      !drop && button("Name", name),
      drop && !drop.confirmed && button("It's real", () => act("drops/confirm", { drop: drop.number })),
      drop &&
        asking("Forget this drop?", "Only do that if there are no stairs or steps here.", "Dismiss", "drops/clear", {
          drop: drop.number,
        }),
      thing &&
        (thing.avoided
          ? asking(`Let the robot near ${thing.name}?`, "", "Allow", "keep-outs/lift", { name: thing.name })
          : button("Keep away", keepAway)),
      thing && asking(`Forget ${thing.name}?`, "Its photos go too.", "Dismiss", "things/remove", { name: thing.name }),
    ),
  ];
}

/** @param {File} [photo] */
async function show(photo) {
  const name = await askName(
    photo ? "What is in the middle of the photo?" : "Hold it in front of the robot. What is it called?",
  );
  if (!name) return;
  if (!photo) toast("Turn it about for five seconds.");
  const reply = await api("POST", `things/show?${new URLSearchParams({ name })}`, photo);
  if (reply) toast(forOwner(reply.message));
}
