// The connection to the robot: requests, the live state, and signing in.
import { toast } from "./dialogs.js";
import { forOwner } from "./words.js";

const SILENT_MS = 1500, RETRY_MS = 1000;

/** @type {{ link: "connecting" | "online" | "offline" | "signed out", status: Status | null, home: Plan | null }} */
export const live = { link: "connecting", status: null, home: null };
/** @type {(() => void)[]} */
const watchers = [];
/** @type {WebSocket | null} */
let socket = null;
let silence = 0;

/** @param {() => void} watcher */
export const watch = (watcher) => watchers.push(watcher);

/** @param {Partial<typeof live>} change */
function update(change) {
  Object.assign(live, change);
  watchers.forEach((watcher) => watcher());
}

/** A refusal is thrown, with its message.
 * @param {string} method @param {string} path @param {unknown} [body] @param {RequestInit} [more] @returns {Promise<Reply>} */
export async function request(method, path, body, more = {}) {
  const raw = body === undefined || body instanceof Blob;
  const content = raw ? { body } : { body: JSON.stringify(body), headers: { "Content-Type": "application/json" } };
  const response = await fetch(`api/${path}`, { method, ...content, ...more }).catch(() => null);
  const reply = await response?.json().catch(() => null);
  if (response?.ok && reply) return reply;
  throw new Error(reply?.message || "The robot didn't answer.", { cause: response?.status });
}

/** Null if it was refused, in which case the owner has been told why.
 * @param {string} method @param {string} path @param {unknown} [body] @returns {Promise<Reply>} */
export const api = (method, path, body) =>
  request(method, path, body).catch((error) => (toast(forOwner(error.message) || error.message), null));

/** @param {{ speed_m_s: number, turn_rad_s: number }} move */
export const sendMove = (move) => socket?.readyState === WebSocket.OPEN && socket.send(JSON.stringify(move));

/** Takes the token, or a whole link that has it.
 * @param {string} text @returns {Promise<boolean>} */
export async function signIn(text) {
  const token = text.trim().replace(/.*token=/, "");
  if (!/^[\w-]+$/.test(token)) return false;
  return await request("POST", "login", undefined, { headers: { Authorization: `Bearer ${token}` } }).then(
    () => true,
    () => false,
  );
}

function lose() {
  if (socket) Object.assign(socket, { onclose: null, onmessage: null }).close();
  socket = null;
  clearTimeout(silence);
  update({ link: "offline" });
  setTimeout(connect, RETRY_MS);
}

export async function connect() {
  try {
    await request("GET", "status", undefined, { signal: AbortSignal.timeout(2 * SILENT_MS) });
  } catch (error) {
    return /** @type {Error} */ (error).cause === 401 ? update({ link: "signed out" }) : lose();
  }
  socket = new WebSocket(new URL("api/live", location.href.replace(/^http/, "ws").replace(/#.*/, "")));
  silence = setTimeout(lose, 2 * SILENT_MS);
  socket.onclose = lose;
  socket.onmessage = (event) => {
    const { status, home, refused } = JSON.parse(event.data);
    clearTimeout(silence);
    silence = setTimeout(lose, SILENT_MS);
    if (refused) toast(forOwner(refused));
    if (status) update({ status, link: "online" });
    if (home) update({ home });
  };
}
