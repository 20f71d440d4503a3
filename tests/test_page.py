"""The console, in real Chromium."""

import re
import signal
import time
from pathlib import Path

import numpy as np
import pytest
from helpers import write_world
from pages import PHONE, check, drag, go_to, on_screen, opened, press, say, touch
from playwright.sync_api import expect
from rigs import ASKING, CHROMIUM, add_skills, serving, until

import robot_agent.console

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")
MARKUP = "<img src=x onerror=alert(1)>"
YES = '{"ok": true, "reason": "Fine."}'


def test_the_first_load_is_small():
    files = Path(robot_agent.console.__file__).with_name("page").iterdir()
    assert sum(file.stat().st_size for file in files) < 500_000


def test_a_first_visit_leads_to_named_rooms_and_a_clean_with_its_summary(tmp_path):
    world = write_world(tmp_path, 5, 2.4, walls=[[[3, 0], [3, 0.8]], [[3, 1.6], [3, 2.4]]])
    with serving(tmp_path, world=world, speed=30) as robot, opened(robot.url, PHONE) as page:
        check(page, "welcome")
        press(page, "Map my home")
        for left, name in ((2, "den"), (1, "loo")):
            expect(page.locator("#card")).to_contain_text(f"{left} to go")
            page.get_by_label("What do you call").fill(name)
            check(page, "naming")
            page.keyboard.press("Enter")
        press(page, "Close")
        expect(page.locator("#map")).to_contain_text("loo")
        assert page.locator("#map").bounding_box()["height"] > 450
        check(page, "map")
        page.get_by_role("checkbox", name="loo").tap()
        page.get_by_label("Suction").select_option("max")
        page.get_by_label("Passes").select_option("2")
        check(page, "room")
        page.wait_for_timeout(800)
        box = page.get_by_role("button", name="Clean room").bounding_box()
        for _ in range(2):  # the second tap finds another button in its place
            page.touchscreen.tap(box["x"] + box["width"] / 2, box["y"] + 20)
            page.wait_for_timeout(300)
        expect(page.locator("#card")).to_contain_text(re.compile(r"about \d+ min left"))
        check(page, "job")
        report = robot.finished({"job": 2})
        assert report["status"] == "done" and (report["events"][0]["power"], report["events"][0]["passes"]) == (
            "max",
            2,
        )
        expect(page.locator("#card")).to_contain_text("m² cleaned")
        check(page, "summary")
        go_to(page, "Details")
        expect(page.locator("#panel .swept")).to_have_attribute("d", re.compile("^M([^L]+L){30}"))
        check(page, "run")
        page.locator("nav").get_by_text("Runs").tap()
        expect(page.locator("#panel")).to_contain_text("Clean loo")
        check(page, "runs")


@pytest.mark.slow
def test_the_map_is_pinched_and_a_keep_out_is_drawn_resized_undone_and_respected(studio):
    with serving(studio, "--host", "127.0.0.2", speed=60) as robot:
        link = f"{robot.url}/#token={(studio / 'token').read_text()}"
        with opened(link, PHONE, color_scheme="dark") as page:
            expect(page.locator(".room")).to_have_count(2)
            whole = page.locator("#map").get_attribute("viewBox")
            touch(page, ((170, 300), (120, 300)), ((220, 300), (270, 300)))
            assert float(whole.split()[2]) / float(
                page.locator("#map").get_attribute("viewBox").split()[2]
            ) == pytest.approx(3, 0.05)
            press(page, "Show the whole home")
            assert page.locator("#map").get_attribute("viewBox") == whole
            press(page, "Keep-out")
            drag(page, (1.6, 1.1), (2.0, 1.5))
            drag(page, (2.0, 1.5), (2.4, 1.7))
            drag(page, (1.6, 1.1), (1.2, 0.6))
            press(page, "Undo")
            expect(page.locator("#map")).to_contain_text("Keep-out: 0.8 × 0.6 m")  # noqa: RUF001
            check(page, "keep-out")
            press(page, "Save keep-out")
            expect(page.locator("#map .keep-out")).to_have_count(1)
            page.touchscreen.tap(*on_screen(page, 2.0, 1.4))
            press(page, "Remove")
            expect(page.locator("#map .keep-out")).to_have_count(0)
            press(page, "Undo")
            expect(page.locator("#map .keep-out")).to_have_count(1)
            page.touchscreen.tap(*on_screen(page, 2.9, 2.5))
            press(page, "Clean room")
            until(lambda: time.sleep(0.1) or robot.status()["job"])
            assert robot.finished({"job": 1})["status"] == "done"
            for tool in ("Things", "Drive"):
                press(page, tool)
                check(page, tool)
        path = np.concatenate([part["points"] for part in robot.home()["path"]])
    assert 0.17 < np.hypot(*np.maximum(np.abs(path - (2.0, 1.4)) - (0.4, 0.3), 0).T).min() < 0.35


def test_a_lost_connection_and_a_stop_that_did_not_arrive_are_plain(studio):
    with serving(studio, "--host", "127.0.0.2", speed=2) as robot:
        with opened(f"{robot.url}/#token={'old' * 9}", PHONE, "Not signed in") as page:
            for token, state in (
                ("wrong" * 5, "Not signed in"),
                (f"{robot.url}/#token={(studio / 'token').read_text()}", "Docked"),
            ):
                check(page, "sign-in")
                page.get_by_label("Link or access code").fill(token)
                page.keyboard.press("Enter")
                expect(page.locator("#state")).to_have_text(state)
            robot.start("clean the house")
            expect(page.locator("#state")).to_contain_text("Cleaning")
            robot.process.send_signal(signal.SIGSTOP)  # as a dead network, which closes nothing
            try:
                expect(page.locator("#state")).to_have_text("Offline")
                press(page, "Stop")
                expect(page.locator("#alarm")).to_contain_text("did NOT reach")
                check(page, "offline")
            finally:
                robot.process.send_signal(signal.SIGCONT)
            expect(page.locator("#state")).to_have_text("Stopped")
            expect(page.locator("#alarm")).to_be_empty()


@pytest.mark.slow
def test_one_conversation_holds_limits_and_previews_with_a_slow_model(studio, model):
    model.replies = [lambda _: time.sleep(2.5) or "limit(quiet='22-7')", "limit(quiet='none')", "go('bedroom')", YES]
    with (
        serving(studio, "--llm-url", model.url, "--model", "m", speed=1) as robot,
        opened(f"{robot.url}/#chat") as page,
    ):
        log = page.get_by_role("log")
        say(page, "hush at night")
        expect(page.get_by_text("Reading…")).to_be_visible()
        expect(log).to_contain_text("from 22:00 to 07:00")
        assert page.locator("#state").inner_text() == "Docked"
        say(page, "be as loud as you like")
        press(page, "Yes")
        expect(log).to_contain_text("From now on, there are no quiet hours.")
        robot.start("clean the house")
        say(page, "come over to the bedroom")
        expect(page.locator("#panel")).to_contain_text("Today: go to bedroom")
        check(page, "chat")
        press(page, "Accept")
        expect(log).to_contain_text("It is stored with the skills")
        assert robot.status()["job"]["goal"] == "clean the house"


@pytest.mark.slow
def test_a_skill_is_taught_corrected_edited_and_brought_back_and_markup_stays_text(studio, model):
    model.replies = ["go('bedroom')", YES, f"go('bathroom')\nsay({MARKUP!r})", YES, MARKUP]
    with serving(studio, "--llm-url", model.url, "--model", "m") as robot, opened(f"{robot.url}/#chat") as page:
        panel = page.locator("#panel")
        page.get_by_label("Message").fill(f"go to the bedroom {MARKUP.replace('1', '')} and wait")
        press(page, "Teach")
        page.keyboard.type("visit")
        page.keyboard.press("Enter")
        expect(panel).to_contain_text("Today: go to bedroom")
        expect(page.locator("#map .badge")).to_have_count(1)
        say(page, "not the bedroom, the bathroom")
        expect(panel).to_contain_text("Today: go to bathroom")
        press(page, "Accept")
        expect(panel).to_contain_text("Learned")
        go_to(page, "Routines")
        go_to(page, "Visit")
        expect(panel.locator("ol")).to_contain_text("Go to bathroom")
        page.get_by_text("Python").first.click()
        code = panel.locator("textarea")
        source = code.input_value()
        code.fill(source.replace("go(", "fly("))
        press(page, "Check and save")
        expect(panel.get_by_role("status")).to_contain_text("fly")
        check(page, "skill")
        code.fill(source.replace("go('bathroom')", "go('bedroom')"))
        press(page, "Check and save")
        expect(panel.locator("ol")).to_contain_text("Go to bedroom")
        press(page, "Rename", "#panel")
        page.keyboard.type("pop in")
        page.keyboard.press("Enter")
        go_to(page, "Pop in")
        press(page, "Remove", "#panel")
        press(page, "Bring back")
        go_to(page, "Pop in")
        press(page, "Run")
        robot.finished(until(lambda: robot.status()["job"] and {"job": 1}))
        go_to(page, "Chat")
        expect(page.get_by_role("log")).to_contain_text(MARKUP)
        page.get_by_role("checkbox", name="bedroom").press("Enter")
        press(page, "Rename")
        page.locator("#ask input").fill(MARKUP)
        page.keyboard.press("Enter")
        expect(page.locator("#map")).to_contain_text(MARKUP)
        go_to(page, "Settings")
        go_to(page, "What it has learned")
        expect(panel.locator("table")).to_contain_text(MARKUP)
        check(page, "learned")
        expect(page.locator("img[src=x]")).to_have_count(0)


@pytest.mark.slow
def test_schedules_limits_rules_floors_and_backups(studio, tmp_path):
    with serving(studio) as robot, opened(f"{robot.url}/#routines", PHONE) as page:
        panel = page.locator("#panel")
        press(page, "Add a schedule")
        check(page, "dialog")
        press(page, "Save")
        press(page, "Change")
        page.get_by_label("Time", exact=True).fill("09:30")
        page.get_by_label("Days").select_option("Weekends")
        press(page, "Save")
        expect(panel).to_contain_text("Weekends at 09:30")
        page.get_by_role("switch").tap()
        until(lambda: robot.request("GET", "schedules")["schedules"][0].get("suspended"))
        check(page, "routines")
        go_to(page, "Settings")
        page.get_by_label("Quiet from").fill("21:30")
        page.get_by_label("Quiet until").fill("07:00")
        page.get_by_label("Top speed").select_option("0.2")
        check(page, "settings")
        press(page, "Save")
        until(lambda: robot.request("GET", "limits")["speed_m_s"] == 0.2)
        assert robot.request("GET", "limits")["quiet_hours"] == ["21:30:00", "07:00:00"]
        with page.expect_download() as download:
            go_to(page, "Download")
        download.value.save_as(backup := tmp_path / "backup.db")
        go_to(page, "House rules")
        press(page, "Add a rule")
        page.get_by_label("Where").select_option("bathroom")
        press(page, "Save")
        expect(panel.get_by_role("button", name="Remove")).to_have_count(1)
        check(page, "rules")
        page.locator("nav").get_by_text("Settings").tap()
        expect(panel).to_contain_text("Backup")
        panel.locator("[type=file]").set_input_files(backup)
        press(page, "Yes")
        until(lambda: robot.request("GET", "rules")["sentences"] == [])
        go_to(page, "Floors")
        with page.expect_download() as download:
            go_to(page, "Export")
        panel.locator("[type=file]").set_input_files(download.value.path())
        expect(panel).to_contain_text("Floor 2")
        check(page, "floors")
        press(page, "Start a new floor")
        press(page, "Cancel")
        assert robot.status()["floor"] == 1


@pytest.mark.slow
def test_a_job_that_a_crash_cut_short_is_offered_again(studio):
    with serving(studio, speed=2) as robot:
        robot.start("go to the bathroom")
        until(lambda: not robot.status()["docked"])
        robot.process.kill()
        robot.process.wait()
    with serving(studio, "--start", 2.5, 2, 90, speed=100) as robot, opened(robot.url, PHONE, "Off its dock") as page:
        check(page, "notice")
        press(page, "Go on")
        expect(page.locator(".notice.interrupted")).to_have_count(0)
        assert [event["target"] for event in robot.finished({"job": 1})["events"]] == ["bathroom"]


@pytest.mark.slow
def test_a_skills_photo_and_question_show_and_are_answered(studio, vision):
    add_skills(studio, ASKING)
    with serving(studio, speed=2, camera=True) as robot, opened(robot.url, PHONE) as page:
        job = robot.post("goals", goal="snap")
        go_to(page, "Answer")
        expect(page.get_by_text("Tea or coffee?", exact=True)).to_be_visible()
        expect(page.get_by_alt_text("Photo")).to_have_js_property("naturalWidth", 256)
        check(page, "question")
        press(page, "coffee")
        assert robot.finished(job)["events"][-1]["text"] == "You chose coffee"
        expect(page.get_by_role("log")).to_contain_text("You chose coffee")
