// Past runs.
import { capital, dim, el, item, link, section, shape } from "./dom.js";
import { MapView } from "./map.js";
import { heading } from "./pages.js";
import { api, live, request } from "./robot.js";
import { figures, forOwner, goalWords, minutes, outcome } from "./words.js";

export async function runs() {
  const reply = await api("GET", "runs"), stop = live.status?.last_stop;
  return reply && [
    section("Past runs", reply.episodes.length ? reply.episodes.map(entry) : dim("There have been no runs yet.")),
    stop &&
    section(
      "Why it last stopped",
      dim(
        `${new Date(1000 * stop.at_s).toLocaleTimeString()}: ${
          forOwner(stop.why).replace(/ ended as \w+\./, " ended.")
        }`,
      ),
    ),
  ];
}

/** @param {{ number: number, goal: string, status: string, when: string, minutes: number }} run */
const entry = (run) =>
  link(capital(goalWords(run)), `${outcome(run)} · ${run.when} · ${minutes(run.minutes)}`, `runs/${run.number}`);

/** @param {Plan} plan @param {Point[]} [missed] */
export function picture(plan, missed) {
  const svg =
    /** @type {SVGSVGElement} */ (shape("svg", { class: "plan still", role: "img", "aria-label": "The map" }));
  new MapView(svg).draw(plan, { missed });
  return svg;
}

/** @param {string} number */
export async function runPage(number) {
  const { report, plan, message } = await request("GET", `runs/${number}`).catch((error) => ({
    message: error.message,
  }));
  if (!report) return [heading("An older run", "runs", "Runs"), dim(message)];
  /** @type {Record<string, Reply[]>} */
  const { rooms = [], unreached = [], photos = [], obstacles = [] } = report;
  const touched = rooms.filter((room) => room.cleaned_m2 || room.missed_m2);
  const missed = [
    report.status !== "done" && report.message && dim(forOwner(report.message)),
    unreached.map((piece) => item(`${piece.area_m2} m² out of reach`, `Behind ${piece.behind}`)),
    rooms.map((room) =>
      room.missed_m2 >= 0.3 &&
      item(
        `${room.missed_m2} m² in ${room.name}`,
        report.status === "cancelled" ? "The run was ended first" : "Too tight, or blocked at the time",
      )
    ),
    obstacles.map((thing) =>
      item(thing.name === "unknown" ? "Something on the floor" : capital(thing.name), `Left alone in ${thing.room}`)
    ),
  ].flat().filter(Boolean);
  return [
    heading(capital(goalWords(report)), "runs", "Runs"),
    dim(`${outcome(report)}. ${figures(report)}.`),
    picture(plan, unreached.map(({ x, y }) => [x, y])),
    touched.length > 0 &&
    section("Rooms", touched.map((room) => item(capital(room.name), "", `${room.cleaned_m2} of ${room.area_m2} m²`))),
    missed.length > 0 && section("What was missed", missed),
    photos.length > 0 &&
    section(
      "Photos",
      photos.map(({ number, caption }) =>
        el("img", { src: `api/photos/${number}`, alt: caption || "Photo", class: "photo" })
      ),
    ),
  ];
}
