// A first visit: from an empty map to named rooms.
import { input } from "./dialogs.js";
import { button, dim, el, row } from "./dom.js";
import { api } from "./robot.js";

/** @type {Set<string>} */
const passed = new Set(JSON.parse(localStorage.getItem("passed") ?? "[]"));

/** The step that is due, if any.
 * @param {Plan} home @param {Status} status @param {() => void} changed
 * @returns {{ facts: unknown, card: () => Child, rooms?: string[] } | null} */
export function welcome(home, status, changed) {
  if (status.state !== "idle") return null;
  if (!home.rooms.length) return { facts: "start", card: start };
  const key = (/** @type {Room} */ room) => `${status.floor}.${room.number}`;
  const left = home.rooms.filter((room) => !room.named && !passed.has(key(room))), [room] = left;
  if (!room) return null;

  /** @param {Room[]} rooms */
  function pass(rooms) {
    rooms.forEach((each) => passed.add(key(each)));
    localStorage.setItem("passed", JSON.stringify([...passed]));
    changed();
  }
  function card() {
    const field = input({ name: "to", label: "What do you call the marked room?", value: room.suggested_name });
    const choices = row(
      button("Later", () => pass(left)),
      button("Skip", () => pass([room])),
      el("button", { class: "primary" }, "Next"),
    );
    const form = el("form", {}, el("h2", {}, `Name your rooms: ${left.length} to go`), field, choices);
    form.onsubmit = async (event) => {
      event.preventDefault();
      if (await api("POST", "rooms/rename", { name: room.name, to: new FormData(form).get("to") })) pass([room]);
    };
    return form;
  }
  return { facts: ["naming", room.number], card, rooms: [room.name] };
}

const start = () => [
  el("h2", {}, "Welcome. First, the robot needs a map."),
  dim("Open the doors, and pick up cables. It will drive round with the vacuum off, and then you can name the rooms."),
  row(
    el("a", { class: "button", href: "#settings/floors" }, "I have a map"),
    button("Map my home", () => api("POST", "goals", { goal: "map the house" }), "primary"),
  ),
];
