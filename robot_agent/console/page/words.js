// The robot's facts, in an owner's words.
import { capital } from "./dom.js";

/** Messages are shared with the command line, so a sentence that points to a command is left out.
 * @param {string | undefined} message */
export function forOwner(message = "") {
  const sentences = message.split(/(?<=[.?!])\s+/);
  const kept = sentences.filter((sentence) => !/`|robot-agent |(^| )--\w|schedule remove/.test(sentence));
  return capital(
    kept.join(" ").replaceAll(/\(-?[\d.]+, -?[\d.]+\):/g, "That point:").replaceAll(/ at \(-?[\d.]+, -?[\d.]+\)/g, ""),
  );
}

/** For a message that must be shown whole: its code goes in quotation marks.
 * @param {string} message */
export const quoted = (message) => message.replaceAll("`", '"');

/** @param {number} count */
export const minutes = (count) => count < 90 ? `${Math.max(Math.round(count), 1)} min` : `${(count / 60).toFixed(1)} h`;
/** @param {string} name */
export const skillTitle = (name) => capital(name.replaceAll("_", " "));

/** A goal may be a skill's bare name.
 * @param {{ goal: string }} job */
export const goalWords = ({ goal }) => goal.replaceAll("_", " ");

/** @type {Record<string, string>} */
const OUTCOMES = { done: "Finished", partial: "Partly done", cancelled: "Ended early", over_budget: "Ran out of time" };

/** @param {Summary} report */
export const outcome = (report) => OUTCOMES[report.status] ?? "Couldn't finish";

/** @param {Summary} report */
export const figures = ({ cleaned_m2, sim_seconds = 0 }) =>
  (cleaned_m2 ? `${cleaned_m2} m² cleaned in ` : "It took ") + minutes(sim_seconds / 60);

/** @param {Room} room */
export function roomFacts({ area, dirt, days_since_clean: days }) {
  const age = days === 99 ? "not cleaned yet" : days < 1 ? "cleaned today" : `cleaned ${Math.round(days)} days ago`;
  return `${Math.round(area)} m² · ${Math.round(100 * dirt)}% dirty · ${age}`;
}
