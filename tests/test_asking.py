"""A served robot's questions, photos and triggers."""

import os
import pty
import subprocess
import time
from pathlib import Path

import pytest
from helpers import COMMAND, cli, write_world
from rigs import ASKING, add_skills, serving, until

from robot_agent.client import InputError

ERRANDS = Path(__file__).parents[1] / "examples/skills/errands.py"


@pytest.mark.slow
def test_a_question_is_answered_at_the_terminal(studio):
    add_skills(studio, ASKING)
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"milk\nTea\n")
    words = [*COMMAND, "run", "offer", "--world", "studio", "--no-camera", "--state", studio]
    ran = subprocess.run(words, stdin=terminal, capture_output=True, text=True, timeout=120, check=True)
    os.close(keyboard)
    os.close(terminal)
    assert "Tea or coffee?" in ran.stderr and "You chose tea" in ran.stdout + ran.stderr


@pytest.mark.slow
def test_a_served_robot_takes_one_fitting_answer(studio):
    add_skills(studio, ASKING)
    with serving(studio, speed=1) as robot:
        job = robot.post("goals", goal="offer")
        question = until(lambda: robot.status()["question"])
        assert (question["text"], question["options"]) == ("Tea or coffee?", ["tea", "coffee"])
        assert "tea" in cli("answer", "milk", "--state", studio)[1]["message"]
        assert cli("answer", "coffee", "--state", studio)[0] == 0
        assert robot.finished(job)["events"][-1]["text"] == "You chose coffee"
        with pytest.raises(InputError, match="no longer open"):
            robot.post("answer", text="tea", question=question["number"])
        job = robot.post("goals", goal="offer")
        until(lambda: robot.status()["question"])
        robot.stop()
        assert robot.finished(job)["status"] == "cancelled" and robot.status()["question"] is None


@pytest.mark.parametrize(
    ("source", "why"),
    [("def p():\n    return go('bathroom')", "calls go()"), ("def p():\n    battery()", "returns nothing")],
)
def test_a_predicate_only_asks_and_answers(studio, source, why):
    add_skills(studio, source)
    status, report = cli("schedule", "add", "dock", "--when", "p", "--state", studio)
    assert status == 2 and why in report["message"]


@pytest.mark.slow
def test_a_goal_starts_when_the_cat_leaves_the_room_and_then_cools_down(tmp_path, vision):
    walls = [[[3.0, 0], [3.0, 0.7]], [[3.0, 1.9], [3.0, 2.6]]]
    home = {"walls": walls, "rooms": {"living room": [1.5, 1.3], "hall": [4.2, 1.3]}}
    state = ["--state", tmp_path]
    cli("run", "map the house", "--world", write_world(tmp_path, 5.4, 2.6, **home), "--no-camera", *state)
    add_skills(tmp_path, ERRANDS.read_text() + "\ndef tell():\n    say(str(where('cat')))")
    assert cli("schedule", "add", "tell", "--when", "cat_has_left", "--cool-down", 60, *state)[0] == 0
    cat = {"kind": "cat", "round": [[1.9, 0.6], [1.9, 1.9], [2.4, 1.3], [4.4, 1.3], [2.4, 1.3]], "speed_m_s": 0.2}
    with serving(tmp_path, world=write_world(tmp_path, 5.4, 2.6, walkers=[cat], **home), camera=True) as robot:
        assert until(lambda: time.sleep(0.1) or (robot.status()["job"] or {}).get("said"), 200) == ["hall"]
        robot.finished({"job": 1})
        add_skills(tmp_path, "def rest():\n    wait(2)")  # the cat goes round twice more
        assert robot.finished(robot.post("goals", goal="rest"))["status"] == "done"
        time.sleep(1)
        assert robot.status()["job"]["number"] == 2
