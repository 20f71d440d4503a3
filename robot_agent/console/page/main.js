// The tabs and their pages, and signing in.
import { chat, SPOKEN } from "./chat.js";
import { input } from "./dialogs.js";
import { $, dim, el, fill, icon, redraw, row, section } from "./dom.js";
import { floors } from "./floors.js";
import "./header.js";
import { learned } from "./learned.js";
import { connect, live, request, signIn, watch } from "./robot.js";
import { routines } from "./routines.js";
import { rules } from "./rules.js";
import { runPage, runs } from "./runs.js";
import { settings } from "./settings.js";
import { skillPage } from "./skill.js";
import "./stage.js";

/** @type {Record<string, () => Promise<Child>>} */
const SETTINGS = { rules, floors, learned };
/** @type {Record<string, { title: string, icon: import("./dom.js").Icon, page?: (part: string) => Child | Promise<Child> }>} */
const TABS = {
  map: { title: "Map", icon: "map" },
  chat: { title: "Chat", icon: "chat", page: chat },
  routines: { title: "Routines", icon: "routines", page: (name) => name ? skillPage(name) : routines() },
  runs: { title: "Runs", icon: "runs", page: (number) => number ? runPage(number) : runs() },
  settings: { title: "Settings", icon: "settings", page: (part) => (SETTINGS[part] ?? settings)() },
};
let shownFor = "", loading = 0;

function place() {
  const [tab, part = ""] = location.hash.slice(1).split("/");
  return { tab: Object.hasOwn(TABS, tab) ? tab : "map", part: decodeURIComponent(part) };
}

function signInForm() {
  const verdict = el("p", { role: "alert" });
  const form = el(
    "form",
    {},
    input({ name: "token", label: "Link or access code" }),
    verdict,
    row(el("button", { class: "primary" }, "Sign in")),
  );
  form.onsubmit = async (event) => {
    event.preventDefault();
    if (await signIn(String(new FormData(form).get("token")))) connect();
    else verdict.textContent = "That didn't work. It may have been changed, so ask for the newest one.";
  };
  return section(
    "Sign in",
    dim("This device isn't signed in, or its access has ended. Paste the link from whoever set the robot up."),
    form,
  );
}

/** @param {boolean} moved to another page, and not just reloaded */
async function show(moved) {
  const { tab, part } = place(), mine = ++loading, out = live.link === "signed out", { page } = TABS[tab];
  document.body.dataset.tab = out ? "sign-in" : tab;
  $("panel").hidden = !page && !out;
  if (moved) fill($("panel"));
  const content = out ? signInForm() : live.status && await page?.(part);
  if (mine === loading && content) fill($("panel"), content);
}

function draw() {
  const { tab } = place(), { status, link } = live;
  const unread = status?.notices.filter(({ kind }) => SPOKEN.includes(kind)) ?? [];
  const news = tab !== "chat" && Boolean(unread.length || status?.question || status?.lesson?.open);
  redraw(
    $("tabs"),
    [tab, news],
    () =>
      Object.entries(TABS).map(([name, how]) =>
        el(
          "a",
          { href: `#${name}`, "aria-current": name === tab && "page", class: name === "chat" && news && "news" },
          icon(how.icon),
          how.title,
        )
      ),
  );
  const facts = JSON.stringify([
    link === "signed out",
    Boolean(status),
    tab === "runs" && status?.job?.report,
    tab === "settings" && status?.floor,
  ]);
  if (facts !== shownFor) (shownFor = facts), show(false);
}

/** What the robot said is read, once the owner leaves the conversation.
 * @param {HashChangeEvent} event */
function markRead({ oldURL }) {
  const read = oldURL.endsWith("#chat") ? live.status?.notices.filter(({ kind }) => SPOKEN.includes(kind)) : [];
  read?.forEach(({ number }) => request("DELETE", `notices/${number}`).catch(() => {}));
}

// The token comes in the link's fragment, which is never sent or logged, and is traded for a cookie.
async function takeToken() {
  const { hash } = location;
  if (!hash.startsWith("#token=")) return false;
  history.replaceState(null, "", location.pathname);
  return await signIn(hash);
}

addEventListener("hashchange", async (event) => {
  if (await takeToken() && live.link === "signed out") connect();
  markRead(event);
  draw();
  show(true);
});
addEventListener("reload", () => show(false));
watch(draw);
await takeToken();
draw();
connect();
