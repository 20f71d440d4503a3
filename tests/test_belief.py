import sqlite3

import numpy as np
import pytest
from helpers import SHARED, cli, judge, needs_shared, write_map
from PIL import Image

from robot_agent.belief import saved
from robot_agent.belief.battery import Battery
from robot_agent.belief.dirt import DAY_S, RoomDirt
from robot_agent.belief.slam.graph import Place
from robot_agent.body import RobotProfile
from robot_agent.commands import places
from robot_agent.errors import InputError
from robot_agent.geometry import Pose
from robot_agent.store.database import Database


def test_rooms_split_at_a_door_and_not_at_a_table(tmp_path):
    grey = np.full((70, 130), 254, np.uint8)
    grey[:25, 50:52] = grey[42:, 50:52] = 0
    grey[15:55:12, 90] = 0
    status, _ = cli("rooms", "split", write_map(tmp_path, grey), "--out", tmp_path)
    labels = np.asarray(Image.open(tmp_path / "rooms.png"))
    assert status == 0 and labels.dtype == np.uint16 and not labels[grey == 0].any()
    assert set(labels[:, :48].flat) == {2} and set(labels[:, 54:].flat) == {0, 1}


@needs_shared
def test_a_real_floor_plan(tmp_path):
    places.split_map(SHARED / "data/rooms/office_e.yaml", tmp_path)
    assert judge("rooms", SHARED / "data/rooms/office_e.truth.png", tmp_path / "rooms.png")["iou"] > 0.85


def test_dirt_follows_readings_cleaning_and_time():
    sensed = RoomDirt().at(0).sensed(0.9, 5, on_carpet=True)
    cleaned = sensed.cleaned("normal", 1, 0)
    later = cleaned.at(7 * DAY_S)
    assert sensed.level > 0.8 and cleaned.level < 0.2 and 0.6 < later.level < 0.8
    assert later.variance > cleaned.variance and later.days_since_clean(7 * DAY_S) == 7


def test_the_reserve_grows_with_the_way_home():
    battery = Battery(RobotProfile())
    battery.correct(14)
    assert not battery.low
    battery.predict(1, 100, "off", docked=False)
    assert battery.low


def test_things_move_with_the_map(studio):
    known = saved.load(Database(studio), 1)
    known.things["desk"] = type(known.things["desk"])("desk", Place(3, Pose(1, 0)), 0)
    before = known.locate(known.things["desk"].place)
    known.graph.poses[3, 0] += 0.5
    assert known.locate(known.things["desk"].place) == pytest.approx((before[0] + 0.5, before[1]))


def test_a_rename_during_a_run_is_kept(studio):
    database = Database(studio)
    running = saved.load(database, 1)
    places.name_room(studio, "Bathroom", "wash room")
    saved.save(database, running, 0)
    assert {room["name"] for room in places.list_places(studio)["rooms"]} == {"bedroom", "wash room"}


@pytest.mark.parametrize("name", ["", "The Bedroom", "desk", "room 7", "x" * 61, "a\x1b[2J"])
def test_a_bad_room_name_is_refused(studio, name):
    with pytest.raises(InputError):
        places.name_room(studio, "bathroom", name)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        ("PRAGMA user_version = 999", "newer"),
        ("UPDATE maps SET format = 999", "newer"),
        ("UPDATE maps SET arrays = x'00'", "damaged"),
    ],
)
def test_a_store_that_cannot_be_read_is_left_alone(studio, damage, cause):
    with sqlite3.connect(studio / "state.db") as db:
        db.execute(damage)
    before = (studio / "state.db").read_bytes()
    with pytest.raises(InputError, match=cause):
        places.list_places(studio)
    assert (studio / "state.db").read_bytes() == before
