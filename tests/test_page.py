"""The console, in real Chromium."""

import re
import time
from contextlib import contextmanager

import numpy as np
import pytest
from playwright.sync_api import expect
from rigs import ASKING, CHROMIUM, add_skills, chromium, serving, until

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")
MARKUP = "<img src=x onerror=alert(1)>"
YES = '{"ok": true, "reason": "Fine."}'
expect.set_options(timeout=40_000)


@contextmanager
def opened(url, width=1280):
    with chromium() as browser:
        page, faults = browser.new_page(viewport={"width": width, "height": 800}), []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: faults.append(dialog))
        page.on("request", lambda r: r.url.startswith(url.partition("#")[0]) or faults.append(r.url))
        page.goto(url)
        expect(page.locator("#state")).to_have_text("Docked")
        yield page
        assert not faults


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def on_screen(page, x, y):
    return page.evaluate(
        "([x, y]) => { const p = new DOMPoint(x, -y).matrixTransform(map.getScreenCTM()); return [p.x, p.y]; }", [x, y]
    )


def test_a_goal_fills_in_the_map_and_stop_stops(tmp_path):
    with serving(tmp_path, speed=8) as robot, opened(robot.url, 390) as page:
        expect(page.locator(".room")).to_have_count(0)
        page.get_by_label("Goal", exact=True).last.fill("clean the house")
        page.keyboard.press("Enter")
        expect(page.locator(".room")).to_have_count(2)
        expect(page.locator(".swept")).to_have_attribute("d", re.compile("^M([^L]+L){30}"))
        page.mouse.wheel(0, 2000)
        expect(page.locator("#stop")).to_be_in_viewport()
        press(page, "Stop")
        expect(page.locator("#state")).to_have_text("Stopped")
        assert robot.finished({"job": 1})["status"] == "cancelled"
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
        for tab, text in (
            ("Runs", "emergency stop"),
            ("Manual", "bathroom"),
            ("Setup", "Floor 1"),
            ("Schedules", "Add"),
        ):
            page.get_by_role("tab", name=tab).click()
            expect(page.locator("#panel")).to_contain_text(text)


def test_the_box_takes_a_limit_and_asks_before_loosening_it(studio, model):
    model.replies = ["limit(quiet='22-7')", "limit(quiet='none')", "go('bedroom')", YES]
    with serving(studio, "--llm-url", model.url, "--model", "m") as robot, opened(robot.url) as page:
        for text, reply in (("hush at night", "from 22:00 to 07:00"), ("be as loud as you like", "to confirm")):
            page.locator("#goal").fill(text)
            page.keyboard.press("Enter")
            expect(page.locator("#reply")).to_contain_text(reply)
        press(page, "Yes")
        expect(page.locator("#reply")).to_have_text("From now on, there are no quiet hours.")
        page.locator("#goal").fill("come over to the bedroom")
        page.keyboard.press("Enter")
        expect(page.locator("#lesson")).to_contain_text("Today: go to bedroom")
        press(page, "Accept")
        expect(page.locator("#lesson")).to_contain_text("Learned")
        assert robot.status()["job"]["goal"] == "come over to the bedroom"


def test_a_skill_is_taught_corrected_and_approved_and_markup_stays_text(studio, model):
    model.replies = ["go('bedroom')", YES, f"go('bathroom')\nsay({MARKUP!r})", YES, MARKUP]
    with serving(studio, "--llm-url", model.url, "--model", "m") as robot, opened(robot.url) as page:
        page.locator("#goal").fill(f"go to the bedroom {MARKUP.replace('1', '')} and wait")
        press(page, "Teach")
        page.keyboard.type("visit")
        page.keyboard.press("Enter")
        expect(page.locator("#lesson")).to_contain_text("Today: go to bedroom")
        expect(page.locator("#map .plan")).to_have_count(1)
        page.get_by_label("Correction").fill("not the bedroom, the bathroom")
        press(page, "Correct")
        expect(page.locator("#lesson")).to_contain_text("Today: go to bathroom")
        press(page, "Accept")
        expect(page.locator("#lesson")).to_contain_text("Learned")
        page.get_by_role("tab", name="Skills").click()
        page.get_by_text("Visit", exact=False).first.click()
        press(page, "Run")
        expect(page.locator("#notices")).to_contain_text(MARKUP)
        robot.finished({"job": 1})
        page.get_by_role("checkbox", name="bedroom").press("Enter")
        press(page, "Rename")
        page.locator("#ask input").fill(MARKUP)
        page.keyboard.press("Enter")
        expect(page.locator("#map")).to_contain_text(MARKUP)
        page.get_by_role("tab", name="Manual").click()
        expect(page.locator("#panel table")).to_contain_text(MARKUP)
        expect(page.locator("img[src=x]")).to_have_count(0)


def test_a_drawn_keep_out_is_respected_behind_a_token(studio):
    with serving(studio, "--host", "127.0.0.2", speed=60) as robot:
        with opened(f"{robot.url}/#token={(studio / 'token').read_text()}") as page:
            expect(page.locator(".room")).to_have_count(2)
            press(page, "Keep-out")
            page.mouse.move(*on_screen(page, 1.6, 1.1))
            page.mouse.down()
            page.mouse.move(*on_screen(page, 2.4, 1.7), steps=4)
            page.mouse.up()
            press(page, "Save keep-out")
            expect(page.locator("#map .keep-out")).to_have_count(1)
            page.mouse.click(*on_screen(page, 2.9, 2.5))
            press(page, "Clean room")
        until(lambda: time.sleep(0.1) or robot.status()["job"])
        assert robot.finished({"job": 1})["status"] == "done"
        path = np.concatenate([part["points"] for part in robot.home()["path"]])
    assert 0.17 < np.hypot(*np.maximum(np.abs(path - (2.0, 1.4)) - (0.4, 0.3), 0).T).min() < 0.35


def test_a_job_that_a_crash_cut_short_is_offered_again(studio):
    with serving(studio, speed=2) as robot:
        robot.start("go to the bathroom")
        until(lambda: not robot.status()["docked"])
        robot.process.kill()
        robot.process.wait()
    with serving(studio, speed=100) as robot, opened(robot.url) as page:
        press(page, "Go on")
        expect(page.locator(".notice.interrupted")).to_have_count(0)
        assert [event["target"] for event in robot.finished({"job": 1})["events"]] == ["bathroom"]


def test_a_skills_photo_and_question_show_and_are_answered(studio, vision):
    add_skills(studio, ASKING)
    with serving(studio, speed=2, camera=True) as robot, opened(robot.url, 390) as page:
        job = robot.post("goals", goal="snap")
        expect(page.get_by_text("Tea or coffee?", exact=True)).to_be_visible()
        expect(page.get_by_alt_text("Photo")).to_have_js_property("naturalWidth", 256)
        press(page, "coffee")
        assert robot.finished(job)["events"][-1]["text"] == "You chose coffee"
        expect(page.locator("#question")).to_be_empty()
