"""A primitive, an operation and a belief factor are each added by one file, with no other edit."""

import json
import re
import shutil
from pathlib import Path

import pytest
from helpers import cli, truth
from rigs import serving

import robot_agent
from robot_agent.store import maps
from robot_agent.store.database import Database

PACKAGE = Path(robot_agent.__file__).parent
TRICKS = '''
from robot_agent.primitives import Wish, primitive


@primitive(words="twirl for {seconds:g} s", phrases=("twirl for {seconds} seconds",), ranges={"seconds": (0, 60)})
def twirl(seconds: float = 2) -> None:
    """Turn on the spot, for joy."""


@twirl.performs
def _perform(robot, seconds):
    until_s = robot.pilot.percept.time_s + seconds
    while robot.pilot.percept.time_s < until_s:
        yield Wish(turn_rad_s=9.0)


@twirl.predicts
def _predict(home, seconds):
    yield from home.spend(seconds / 60)


@primitive(words="wave", requires=("arm",), phrases=("wave",), perform=lambda _: None, predict=lambda _: None)
def wave() -> None:
    """Wave an arm."""
'''
COUNT = '''
from robot_agent.operations.context import Context
from robot_agent.operations.declaration import operation
from robot_agent.reports import Answer


class Counted(Answer):
    count: int


@operation("rooms count", route="GET /room-count")
def count_rooms(context: Context, *, over_m2: float = 0) -> Counted:
    """Count the rooms."""
    return {"status": "done", "count": sum(room.area_m2 > over_m2 for room in context.stored_map().rooms.all)}
'''
ODOMETER = """
from robot_agent.belief.factors import Factor


class Odometer(Factor):
    def predict(self, evidence):
        extras = self.belief.floor_map.extras
        extras["odometer_m"] = extras.get("odometer_m", 0) + self.belief.step_m

    save = staticmethod(lambda floor_map: {"odometer_m": floor_map.extras.get("odometer_m", 0)})
    load = staticmethod(lambda floor_map, stored: floor_map.extras.update(odometer_m=stored.get("odometer_m", 0)))
"""


@pytest.mark.slow
def test_a_package_adds_primitives(studio, tmp_path, monkeypatch, model):
    (tmp_path / "tricks.py").write_text(TRICKS)
    (installed := tmp_path / "tricks-1.0.dist-info").mkdir()
    (installed / "METADATA").write_text("Name: tricks\nVersion: 1.0\n")
    (installed / "entry_points.txt").write_text("[robot_agent.primitives]\ntricks = tricks\n")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=":")
    state = ["--state", studio]
    listed = {"name": "twirl", "signature": "twirl(seconds: float=2) -> None", "package": "tricks"}
    assert listed in cli("primitives")[1]["primitives"]

    model.replies = ["go('bathroom')\ntwirl(30)", '{"ok": true, "reason": "Fine."}']
    taught = cli("teach", "visit the bathroom and celebrate", "--yes", "--llm-url", model.url, "--model", "m", *state)[
        1
    ]
    assert "Turn on the spot, for joy." in model.requests[0]["messages"][0]["content"]
    assert taught["preview"][0] == "Today: go to bathroom, then twirl for 30 s." and taught["expected_minutes"] > 0.8

    robot = ["--world", "studio", "--no-camera", "--out", tmp_path, *state]
    report = cli("run", taught["skill"], *robot)[1]
    assert (report["status"], report["events"][1]) == ("done", {"do": "twirl", "seconds": 30})
    assert report["safety_interventions"]["speed limit"] and len(truth(tmp_path)) > 450
    assert cli("rehearse", "twirl for 5 seconds", *state)[1]["events"] == [{"do": "twirl", "seconds": 5}]
    assert "0 to 60" in cli("rehearse", "twirl for 99 seconds", *state)[1]["message"]
    for report in (cli("rehearse", "wave", *state)[1], cli("run", "wave", *robot)[1]):
        assert report["status"] == "failed" and "no arm" in report["message"]


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    """A copy of the package, which the command line then runs."""
    monkeypatch.chdir(tmp_path)
    return shutil.copytree(PACKAGE, tmp_path / "robot_agent")


def test_one_file_adds_an_operation(studio, checkout):
    (checkout / "operations/counting.py").write_text(COUNT)
    assert cli("rooms", "count", "--over-m2", 5, "--state", studio) == (0, {"status": "done", "count": 1})
    assert cli("rooms", "count", "--over-m2", "many", "--state", studio)[0] == 2
    with serving(studio) as robot:
        assert robot.request("GET", "room-count?over_m2=1")["count"] == 2


def test_one_file_adds_a_belief_factor(studio, checkout):
    (checkout / "belief/factors/odometer.py").write_text(ODOMETER)
    words = ["run", "go to the bathroom", "--world", "studio", "--no-camera", "--state", studio]
    driven_m = sum(cli(*words)[1]["driven_m"] for _ in range(2))
    assert json.loads(maps.facts(Database(studio), 1))["odometer_m"] == pytest.approx(driven_m, abs=0.2)


def test_sql_stands_only_in_the_store():
    sql = re.compile(r"\b(SELECT|INSERT|UPDATE|DELETE FROM|PRAGMA) ")
    assert {path.parent.name for path in PACKAGE.rglob("*.py") if sql.search(path.read_text())} == {"store"}


@pytest.mark.slow
def test_commands_do_the_same_while_the_folder_is_served(studio, tmp_path):
    def session(state):
        commands = [
            ["backup", backup := state / "backup.db"], ["things", "add", "bowl", 2, 2], ["rooms", "name", 2, "loo"],
            ["things", "allow", "bowl"], ["things", "remove", "desk"], ["things"], ["restore", backup], ["things"],
        ]  # fmt: skip
        answers = [cli(*words, "--state", state) for words in commands]
        return [(status, [thing["name"] for thing in report.get("things", ())]) for status, report in answers]

    alone = session(shutil.copytree(studio, tmp_path / "alone"))
    with serving(studio, speed=2):
        assert session(studio) == alone
    assert alone[5] == (0, ["bed", "bowl"]) and alone[7] == (0, ["desk", "bed"])
