"""Drives the console in real Chromium."""

import os
from contextlib import contextmanager
from pathlib import Path

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect
from rigs import chromium

PHONE = {"viewport": {"width": 390, "height": 800}, "has_touch": True, "is_mobile": True, "device_scale_factor": 1.5}
DESKTOP = {"viewport": {"width": 1280, "height": 800}}
SETTLE_MS = 750  # after which a tap in the same place is no longer half of a double tap
expect.set_options(timeout=40_000)


@contextmanager
def opened(url, device=DESKTOP, state="Docked", **options):
    with chromium() as browser:
        page, faults = browser.new_page(**device, **options), []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: faults.append(dialog))
        page.on("request", lambda r: r.url.startswith((url.partition("#")[0], "blob:")) or faults.append(r.url))
        page.goto(url)
        expect(page.locator("#state")).to_have_text(state)
        yield page
        assert not faults


def press(page, name, within=None):
    page.wait_for_timeout(SETTLE_MS)
    (page.locator(within) if within else page).get_by_role("button", name=name, exact=True).first.click()


def go_to(page, name):
    page.get_by_role("link", name=name).first.click()


def say(page, text):
    page.get_by_label("Message").fill(text)
    page.keyboard.press("Enter")


def on_screen(page, x, y):
    return page.evaluate(
        "([x, y]) => { const p = new DOMPoint(x, -y).matrixTransform(map.getScreenCTM()); return [p.x, p.y]; }", [x, y]
    )


def touch(page, *fingers):
    """Each finger goes from its first point on the screen to its second."""
    session = page.context.new_cdp_session(page)
    for k in range(6):
        points = [{"x": a[0] + (b[0] - a[0]) * k / 5, "y": a[1] + (b[1] - a[1]) * k / 5} for a, b in fingers]
        session.send("Input.dispatchTouchEvent", {"type": "touchMove" if k else "touchStart", "touchPoints": points})
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def drag(page, start, end):
    touch(page, (on_screen(page, *start), on_screen(page, *end)))


def check(page, name):
    """It is accessible, fits the screen, and has nothing meant for a shell. SCREENSHOTS is a folder for pictures."""
    page.wait_for_timeout(200)
    if folder := os.environ.get("SCREENSHOTS"):
        page.screenshot(path=Path(folder, f"{name}.png"))
    faults = Axe().run(page).response["violations"]
    assert not faults, [(fault["id"], fault["nodes"][0]["html"]) for fault in faults]
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert not any(word in page.inner_text("body") for word in ("robot-agent", "`", " --"))
    expect(page.locator("#stop")).to_be_in_viewport()
