// Connects to the robot, and keeps the header, the controls and the notices up to date.
import { $, api, ask, button, capital, el, redraw, toast } from "./dom.js";
import { enableDriving } from "./drive.js";
import { showLesson } from "./lesson.js";
import { drawRobot } from "./map.js";
import { enablePanels, openPanel, takeHome, takeStatus } from "./panels.js";
import { showQuestion } from "./question.js";
import { showHome } from "./tools.js";

let socket, liveHome = null, otherFloor = null;

const command = (text, path, kind, body) => button(text, () => api("POST", path, body), kind);
$("stop").onclick = () => api("POST", "stop");

function showStatus(status) {
  const { state, job, docked, fault } = status, [activity, detail] = (job?.progress ?? "").split(/: (?=[\d.]+ min)/);
  const resting = docked ? "Docked" : "Idle";
  const title = { stopped: "Stopped", paused: "Paused", working: capital(activity), idle: resting }[state];
  if ($("state").textContent !== title) $("state").textContent = title;
  $("doing").textContent = fault ? capital(fault) : state === "working" ? detail ?? job.goal : state === "paused" ? job.goal : status.last_stop?.why ?? "Ready";
  $("battery").firstChild.value = status.battery_percent;
  $("battery").lastChild.textContent = `${Math.round(status.battery_percent)}%`;
  redraw($("controls"), [state, docked], () => state === "stopped" ? command("Release the stop", "resume", "primary") : [
    state === "idle" && command("Clean everywhere", "goals", "", { goal: "clean the house" }),
    state === "working" && command("Pause", "pause"),
    state === "paused" && command("Resume", "continue", "primary"),
    state !== "idle" && command("Cancel", "cancel"),
    !(docked && state === "idle") && command("Dock", "dock"),
  ]);
  redraw($("notices"), status.notices, () => status.notices.slice(-3).toReversed().map(({ number, kind, text, photo }) =>
    el("div", { class: `row notice ${kind}` },
      photo && el("a", { href: `api/photos/${photo}`, target: "_blank" }, el("img", { src: `api/photos/${photo}`, alt: "Photo" })),
      el("p", { class: "grow" }, text),
      kind === "proposed" && button("Look", () => openPanel("Changes"), "small"),
      kind === "interrupted" && command("Go on", "go-on", "small"),
      button("Dismiss", () => api("DELETE", `notices/${number}`), "small"))));
  drawRobot(otherFloor ? null : status.pose, liveHome?.radius_m);
  showQuestion(status.question);
  showLesson(status.lesson);
  takeStatus(status);
}

async function viewFloor(number) {
  otherFloor = number && (await api("GET", `floors/${number}`));
  if (otherFloor) drawRobot(null);
  if (otherFloor || liveHome) showHome(otherFloor || liveHome, Boolean(otherFloor));
  if (!otherFloor) drawRobot((await api("GET", "status"))?.pose);
}

// The token comes in the link's fragment, which is never sent or logged, and is traded for a cookie.
async function signIn() {
  let token = new URLSearchParams(location.hash.slice(1)).get("token");
  history.replaceState(null, "", location.pathname);
  while (true) {
    if (token) await api("POST", "login", undefined, { Authorization: `Bearer ${token.trim()}` });
    if ((await fetch("api/status").catch(() => null))?.status !== 401) return;
    token = await ask("The token that robot-agent serve printed");
  }
}

async function connect() {
  await signIn();
  socket = new WebSocket(new URL("api/live", location.href.replace(/^http/, "ws")));
  socket.onmessage = (event) => {
    const { status, home, refused } = JSON.parse(event.data);
    if (refused) toast(refused);
    if (status) showStatus(status);
    if (!home) return;
    takeHome((liveHome = home));
    if (!otherFloor) showHome(home);
  };
  socket.onclose = () => {
    $("state").textContent = "Reconnecting…";
    setTimeout(connect, 1000);
  };
}

enableDriving((move) => socket?.readyState === WebSocket.OPEN && socket.send(JSON.stringify(move)));
enablePanels(viewFloor);
connect();
