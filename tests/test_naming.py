"""Any word, with the real model: in photos, in what the robot has seen, and with the owner's corrections."""

import math
import os
import shutil

import numpy as np
import pytest
from helpers import SHARED, cli, needs_shared, run, truth, write_world
from PIL import Image

from robot_agent.belief.catalogue import suggested_names
from robot_agent.belief.floormap import FloorMap
from robot_agent.belief.rooms import Room, Rooms
from robot_agent.belief.things import Thing
from robot_agent.body import Pose
from robot_agent.library.phrases import Vocabulary, match, plain
from robot_agent.operations import places, seeing, things
from robot_agent.operations.context import Context
from robot_agent.perception.words import VECTORS, encode, label_for, vocabulary
from robot_agent.store import views

DUCK = {"kind": "toy", "at": [1.5, 0.95], "yaw_deg": 90, "colour": [0.95, 0.8, 0.1]}  # side on, from the dock
SIZE = (2.2, 1.9)


@pytest.fixture(scope="module")
def cleaned(vision, tmp_path_factory):
    folder = tmp_path_factory.mktemp("cleaned")
    report = run("clean the house", write_world(folder, *SIZE, clutter=[DUCK]), folder, camera=True)
    assert (report["status"], report["clutter_touched"]) == ("done", [])
    return folder


@pytest.fixture
def home(cleaned, tmp_path):
    with Context(shutil.copytree(cleaned, tmp_path / "home")) as context:
        yield context


def listed(home):
    return {thing["name"]: thing for thing in places.list_places(home)["things"]}


def test_the_stored_vectors_are_those_of_the_vocabulary(vision):
    phrases, vectors = vocabulary().phrases, np.load(VECTORS)
    assert len(phrases) == len(vectors)
    assert ((encode(phrases[::60]) * vectors[::60]).sum(axis=1) > 0.99).all(), "run scripts/write-vocabulary"


@pytest.mark.parametrize(
    ("word", "label"), [("My Shoes", "shoe"), ("couch", "sofa"), ("key", "keys"), ("boxes", "box"), ("kayak", "kayak")]
)
def test_a_word_has_one_label(word, label):
    assert label_for(word) == label


@pytest.mark.parametrize(
    ("goal", "thing"),
    [
        ("find my car keys", "car keys"),
        ("find a sock", "sock"),
        ("find keys then dock", None),
        ("find dirty room", None),
    ],
)
def test_a_slot_with_a_star_takes_a_name_and_no_more(goal, thing):
    assert match("find {thing*}", {"thing": "Target"}, plain(goal), Vocabulary(["den"])) == (thing and {"thing": thing})


@needs_shared
def test_see_names_things_and_looks_for_words_in_a_robots_photo(vision, tmp_path):
    photo = SHARED / "data/floors/home-01.jpg"
    assert {"dog", "toy"} <= {each["label"] for each in seeing.see(Context(tmp_path), photo)["detections"]}
    status, report = cli("see", photo, "--for", "My dog", "--for", "tractor", "--state", tmp_path)
    assert (status, [each["label"] for each in report["detections"]]) == (0, ["My dog"])


def test_a_thing_is_named_placed_and_found_by_a_word_that_nobody_had_asked_about(home, tmp_path):
    toy = listed(home)["toy"]
    assert math.dist((toy["x"], toy["y"]), DUCK["at"]) < 0.15 and toy["room"] == "room 1"
    assert "saw the rubber duck" in things.where_seen(home, "my rubber duck")["message"]
    assert "hasn't" in things.where_seen(home, "tractor")["message"]
    things.save_photo(home, "toy", tmp_path / "toy.jpg")
    assert Image.open(tmp_path / "toy.jpg").width >= 56

    world = home.state / "world.yaml"
    report = run("where did you see my rubber duck?", world, home.state, camera=True)
    assert report["events"][-1]["text"] == "I saw the rubber duck in the room 1." and report["driven_m"] == 0
    report = run("find the rubber duck", world, home.state, camera=True, out=tmp_path)
    assert report["status"] == "done" and math.dist(truth(tmp_path)[-1, 1:3], DUCK["at"]) < 0.7


@pytest.mark.slow
def test_a_thing_that_is_gone_is_not_claimed(home):
    report = run("find the toy", write_world(home.state, *SIZE), home.state, camera=True)
    assert (report["status"], report["message"]) == ("failed", "toy: not found.") and "toy" not in listed(home)


@pytest.mark.slow
def test_the_owners_word_on_a_thing_lasts(home, tmp_path):
    things.name_thing(home, "toy", "Quackers")
    things.enlarge_thing(home, "quackers", 0.3)
    run("do the edges", home.state / "world.yaml", home.state, camera=True, out=tmp_path)
    assert "Quackers" in listed(home) and "toy" not in listed(home)
    assert np.hypot(*(truth(tmp_path)[:, 1:3] - DUCK["at"]).T).min() > 0.45


def test_a_dismissed_thing_does_not_come_back(home):
    places.forget_thing(home, "toy")
    assert not any(row["chance"] > 0.5 for row in things.where_seen(home, "toy")["things"])
    report = run("have you seen a toy", home.state / "world.yaml", home.state, camera=True)
    assert report["events"][-1]["text"] == "I haven't seen the toy."


def test_marks_outlast_a_restart(home):
    assert np.hypot(*(home.stored_map().marks - DUCK["at"]).T).min() < 0.06


def test_views_expire_and_can_be_turned_off(home):
    oldest, *others = views.files(home.state)
    os.utime(oldest, (0, 0))
    others[0].write_bytes(b"damaged")
    assert views.files(home.state) == others and things.where_seen(home, "floor lamp")["status"] == "done"
    assert "0 (off)" in things.kept_photos(home, "off")["message"]
    run("go to the toy", home.state / "world.yaml", home.state, camera=True)
    assert views.files(home.state) == []


def test_rooms_get_names_from_what_is_in_them():
    floor_map = FloorMap(Pose())
    here = floor_map.pin((0, 0))
    floor_map.rooms = Rooms((Room(1, here, None), Room(2, here, None), Room(3, here, "den")))
    where = {"oven": "room 1", "refrigerator": "room 1", "tv": "room 1", "microwave": "room 2", "bed": "den"}
    floor_map.things = {name: Thing(name, here, 0, label=name) for name in where}
    assert suggested_names(floor_map, where) == {"room 1": "kitchen"}
