"""How soon Stop reaches an emulated Roomba's wheels under load, `serve`'s memory over 8 hours, and the page's speed."""

import random
import signal
import sys
import tempfile
import threading
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from statistics import median

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

import numpy as np
from common import print_table
from helpers import cli, write_map, write_world
from pages import PHONE, opened
from rigs import emulated, serving, until
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

PAGES, STOPS, HOURS = 20, 20, 8
GOAL = "the two dirtiest rooms that have carpet, twice each if it is the weekend, and then tell me the battery"
ZOOMING = """async () => {
  const times = [];
  for (let k = 0; k < 240; k++) {
    map.dispatchEvent(new WheelEvent("wheel", { deltaY: k % 120 < 60 ? -15 : 15, clientX: 100 + k, clientY: 300 }));
    times.push(await new Promise(requestAnimationFrame));
  }
  return times;
}"""


def open_pages(stack: ExitStack, url: str, count: int) -> None:
    """Each reads all that a page is sent, but for the last, which reads nothing."""

    def read(page: object) -> None:
        with suppress(ConnectionClosed):
            for _ in page:
                pass

    address = url.replace("http", "ws") + "/api/live"
    for k in range(count + 1):
        page = stack.enter_context(connect(address, proxy=None, max_queue=1, close_timeout=0.1))
        threading.Thread(target=read if k < count else id, args=(page,), daemon=True).start()


def stops(folder: Path) -> dict[str, float]:
    times_ms, ticks_ms = [], []
    with emulated("create2-ld19", write_world(folder, 6, 5), folder) as rig, ExitStack() as stack:
        robot = stack.enter_context(serving(folder, "--robot", rig.profile_file, world=None))
        open_pages(stack, robot.url, PAGES)
        while len(times_ms) < STOPS:
            job = {"job": robot.start("clean the house")}
            until(rig.cruising)
            robot.post("lessons", goal=GOAL)
            time.sleep(random.uniform(0.2, 0.4))
            busy = robot.status()["lesson"]["status"] == "thinking" and rig.moving()
            started = time.monotonic()
            threading.Thread(target=robot.stop).start()
            until(lambda: not rig.moving())
            times_ms += [1000 * (time.monotonic() - started)] * busy
            ticks_ms.append(robot.finished(job)["tick_ms_p99"])
            robot.post("resume")
    return {"stop, median ms": median(times_ms), "worst": max(times_ms), "tick p99, median of jobs": median(ticks_ms)}


def memory(folder: Path) -> dict[str, float]:
    """Each hour has a clean of the whole studio and then a wait, with a page open."""
    resident_mb = {}
    with serving(folder, speed=1000) as robot, ExitStack() as stack:
        open_pages(stack, robot.url, 1)
        change = robot.post("proposals", source="def hourly():\n    clean_home()\n    dock()\n    wait(54)")["change"]
        robot.post(f"changes/{change}/approve")
        seconds = 0.0
        while seconds < 3600 * HOURS:
            seconds += robot.run("hourly")["sim_seconds"]
            pages = int(Path(f"/proc/{robot.process.pid}/statm").read_text().split()[1])
            resident_mb[f"{seconds / 3600:.1f} h"] = round(pages * 4096 / 1e6)
    return resident_mb


def page(folder: Path) -> dict[str, float]:
    """On a floor of 1,000 m², during a clean, with the browser slowed to a quarter as a stand-in for a phone."""
    room = np.full((102, 102), 254, np.uint8)
    room[:2], room[:, :2], room[60:80, 60:75], room[20:26:5, 30:50:9] = 0, 0, 0, 0
    room[:2, 40:58] = room[40:58, :2] = 254
    world = write_map(folder, np.pad(np.tile(room, (5, 8)), 2))
    cli("floors", "import", world, "--state", folder)
    with serving(folder, world=world, speed=3) as robot, opened(robot.url, PHONE) as browser:
        robot.start("clean the house")
        browser.wait_for_timeout(10_000)
        loaded = browser.evaluate("performance.getEntries().reduce((sum, each) => sum + (each.transferSize ?? 0), 0)")
        browser.context.new_cdp_session(browser).send("Emulation.setCPUThrottlingRate", {"rate": 4})
        frames_ms = np.diff(browser.evaluate(ZOOMING))
        robot.process.send_signal(signal.SIGSTOP)
        started = time.monotonic()
        browser.wait_for_function("() => state.textContent === 'Offline'", polling=20)
        offline_s = time.monotonic() - started
        robot.process.send_signal(signal.SIGCONT)
    frame = dict(zip(("frame, median ms", "p95"), np.percentile(frames_ms, (50, 95)).tolist(), strict=True))
    return {"first load, kB": loaded / 1000, **frame, "offline after, s": offline_s}


if __name__ == "__main__":
    for measure in [globals()[name] for name in sys.argv[1:]] or (stops, memory, page):
        with tempfile.TemporaryDirectory() as name:
            print_table([measure(Path(name))])
