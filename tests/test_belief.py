import sqlite3

import numpy as np
import pytest
from helpers import SHARED, cli, judge, needs_shared, write_map
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from robot_agent.belief import saved
from robot_agent.belief.battery import Battery
from robot_agent.belief.dirt import DAY_S, RoomDirt
from robot_agent.belief.occupancy import Occupancy
from robot_agent.belief.rooms import Rooms
from robot_agent.belief.slam.graph import Place
from robot_agent.belief.splitter import split_rooms
from robot_agent.body import RobotProfile, Scan
from robot_agent.errors import InputError
from robot_agent.geometry import Pose
from robot_agent.gridmap import Frame, GridMap, read_map
from robot_agent.operations import places
from robot_agent.operations.context import Context
from robot_agent.operations.files import split_map
from robot_agent.perception.scan import to_cloud
from robot_agent.store.database import Database


def test_rooms_split_at_a_door_and_not_at_a_table(tmp_path):
    grey = np.full((70, 130), 254, np.uint8)
    grey[:25, 50:52] = grey[42:, 50:52] = 0
    grey[15:55:12, 90] = 0
    status, _ = cli("rooms", "split", write_map(tmp_path, grey), "--out", tmp_path)
    labels = np.asarray(Image.open(tmp_path / "rooms.png"))
    assert status == 0 and labels.dtype == np.uint16 and not labels[:25, 50:52].any()
    assert set(labels[:, :48].flat) == {2} and set(labels[:, 54:].flat) == {1}


def test_the_largest_area_is_no_room_while_the_robot_cannot_get_into_it(tmp_path):
    grey = np.full((70, 130), 254, np.uint8)
    grey[:25, 50:52] = grey[42:, 50:52] = 0
    cli("floors", "import", write_map(tmp_path, grey), "--state", tmp_path)
    graph, grid = saved.load(Database(tmp_path), 1).graph, read_map(write_map(tmp_path, grey))
    reachable = grid.free & (np.arange(130) < 40)
    [room] = Rooms().redrawn(grid, reachable, graph).all
    assert room.name == "room 1" and reachable[grid.frame.cell(graph.locate(room.anchor).xy)]


def test_cubicles_with_wide_doors_are_rooms_and_their_corridor_is_one(tmp_path):
    grey = np.full((122, 184), 254, np.uint8)
    grey[45:47] = grey[75:77] = grey[:47, 45::46] = grey[75:, 45::46] = 0
    for left in range(8, 184, 46):
        grey[45:77, left : left + 28] = 254
    labels = split_rooms(read_map(write_map(tmp_path, grey)))
    assert labels.max() == 9 and len(set(labels[50:72].flat)) == 1


@given(st.integers(0, 2**32), st.integers(1, 90), st.integers(1, 90), st.sampled_from([0.02, 0.05, 0.3, 1.0]))
def test_any_map_is_split_into_rooms_numbered_from_one(seed, rows, columns, cell_m):
    rng = np.random.default_rng(seed)
    free = rng.random((rows, columns)) > rng.choice([0, 0.01, 0.3])
    free[rng.integers(rows), :: rng.integers(1, 4)] = False
    labels = split_rooms(GridMap(Frame(Pose(), cell_m, free.shape), free, ~free))
    assert labels.shape == free.shape and labels.min() >= 0 and labels.max() <= free.sum()


def test_range_noise_does_not_thicken_a_wall():
    rng, occupancy = np.random.default_rng(0), Occupancy()
    angles, cells = np.linspace(-0.5, 0.5, 120), []
    for _ in range(3000):
        ranges_m = 1 / np.cos(angles) + rng.normal(0, 0.012, len(angles))
        occupancy.add(to_cloud(Scan(0, angles, ranges_m), Pose()), Pose())
        cells.append(occupancy.grid().occupied.sum())
    assert cells[-1] < 1.1 * cells[100]


@needs_shared
def test_a_real_floor_plan(tmp_path):
    split_map(Context(None), SHARED / "data/rooms/office_e.yaml", out=tmp_path)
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
    floor_map = saved.load(Database(studio), 1)
    floor_map.things["desk"] = type(floor_map.things["desk"])("desk", Place(3, Pose(1, 0)), 0)
    before = floor_map.locate(floor_map.things["desk"].place)
    floor_map.graph.poses[3, 0] += 0.5
    assert floor_map.locate(floor_map.things["desk"].place) == pytest.approx((before[0] + 0.5, before[1]))


def test_a_rename_during_a_run_is_kept(studio):
    database = Database(studio)
    running = saved.load(database, 1)
    places.name_room(Context(studio), "Bathroom", "wash room")
    saved.save(database, running, 0)
    assert {room["name"] for room in places.list_places(Context(studio))["rooms"]} == {"bedroom", "wash room"}


@pytest.mark.parametrize("name", ["", "The Bedroom", "desk", "room 7", "x" * 61, "a\x1b[2J"])
def test_a_bad_room_name_is_refused(studio, name):
    with pytest.raises(InputError):
        places.name_room(Context(studio), "bathroom", name)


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
        places.list_places(Context(studio))
    assert (studio / "state.db").read_bytes() == before
