"""Maps from elsewhere: map_server pairs with their masks, and Valetudo's JSON."""

import contextlib
import json

import numpy as np
import pytest
from helpers import SHARED, cli, coverage, needs_shared, run, truth, write_map
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from robot_agent.background import Background
from robot_agent.belief import saved
from robot_agent.belief.exporting import write_floor
from robot_agent.belief.importing import floor_of, with_mask
from robot_agent.belief.slam.tracker import Slam
from robot_agent.belief.speedmask import SpeedMask
from robot_agent.body import RobotProfile
from robot_agent.errors import InputError
from robot_agent.geometry import Pose
from robot_agent.gridmap import Frame, GridMap, HomeMap, read_map, read_values
from robot_agent.operations.context import Context
from robot_agent.operations.files import split_map
from robot_agent.store.database import Database
from robot_agent.valetudo import read_valetudo

ORIGIN = [-7.0, 3.0, 0.0]


def plan(box_column=20):
    """An L of 4.2 by 3.2 m, with a box in it."""
    grey = np.full((68, 88), 205, np.uint8)
    grey[1:67, 1:87], grey[3:65, 3:85] = 0, 254
    grey[1:25, 58:87] = 0
    grey[44:52, box_column : box_column + 8] = 0
    return grey


def test_the_first_run_is_on_the_imported_map_and_keeps_to_its_masks(tmp_path):
    black, slow = np.full((68, 88), 254, np.uint8), np.full((68, 88), 255, np.uint8)
    black[55:65, 74:85], slow[3:25] = 0, 255 * 0.4
    theirs, world = (write_map(tmp_path, plan(column), f"at{column}", origin=ORIGIN) for column in (20, 34))
    scale = {"origin": ORIGIN, "mode": "scale", "occupied_thresh": 1, "free_thresh": 0}
    masks = [
        "--keep-out",
        write_map(tmp_path, black, "out", origin=ORIGIN),
        "--speed-mask",
        write_map(tmp_path, slow, "slow", **scale),
    ]
    assert cli("floors", "import", theirs, *masks, "--name", "Flat", "--state", tmp_path)[1]["floor"] == 1
    report = run("clean the house", world, tmp_path, out=tmp_path)
    assert (report["status"], report["on_saved_map"], report["docked"]) == ("done", True, True)
    path, floor_map = truth(tmp_path), saved.load(Database(tmp_path), 1)
    assert coverage(world, tmp_path) > 0.92 and floor_map.has_dock and floor_map.dock.distance_m(path[-1, 1:3]) < 0.06
    assert not ((path[:, 1] > -3.3 - 0.12) & (path[:, 2] < 3.65 + 0.12)).any()
    speeds = np.hypot(*np.diff(path[:, 1:3], axis=0).T) / np.diff(path[:, 0])
    assert 0.1 < speeds[path[1:, 2] > 5.15].max() < 0.14 and speeds.max() > 0.25


def test_started_off_an_unknown_dock_it_finds_itself_and_the_dock(tmp_path):
    world = write_map(tmp_path, plan(), origin=ORIGIN)
    cli("floors", "import", world, "--state", tmp_path)
    words = ["--world", world, "--start", -6, 5.5, 100, "--no-camera", "--state", tmp_path]
    report = cli("run", "clean the house", *words)[1]
    assert (report["on_saved_map"], report["docked"]) == (True, True) and saved.load(Database(tmp_path), 1).has_dock


@pytest.mark.slow
def test_floors_are_listed_renamed_exported_and_removed(tmp_path):
    def floors(*words):
        return cli("floors", *words, "--state", tmp_path)

    theirs = write_map(tmp_path, plan(), origin=[1, 2, 0.5])
    assert "free floor" in floors("import", theirs, "--dock", 0, 0, 0)[1]["message"]
    floors("import", theirs, "--dock", 2.5, 4, 90)
    floors("rename", 1, "Upstairs")
    assert floors()[1]["floors"] == [{"number": 1, "name": "Upstairs"}]
    assert "2.500 4.000 90.0" in floors("export", 1, "--out", tmp_path / "out")[1]["message"]
    ours, given_grid = read_map(tmp_path / "out/map.yaml"), read_map(theirs)
    assert ours.free[ours.frame.index(given_grid.frame.centres(given_grid.free))].mean() > 0.99
    assert floors("remove", 1)[0] == 0 and floors()[1]["floors"] == [] and floors("remove", 1)[0] == 2
    cli("restore", *tmp_path.glob("before-removal-*.db"), "--state", tmp_path)
    assert floors()[1]["floors"] == [{"number": 1, "name": "Upstairs"}]


def test_a_mask_with_a_hole_keeps_the_robot_in_the_hole(tmp_path):
    grid, black = read_map(write_map(tmp_path, plan())), np.ones((68, 88), bool)
    black[10:40, 10:50] = False
    floor_map = floor_of(with_mask(HomeMap(grid), GridMap(grid.frame, ~black, black)), Pose(1, 1), RobotProfile())
    exported = read_map(write_floor(floor_map, tmp_path)[1])
    barred = grid.frame.sample(black.astype(np.uint8), exported.frame) > 0
    assert len(floor_map.avoided) == 2 and (exported.occupied == barred).mean() > 0.97


def valetudo():
    """One open room of 4 by 3 m that its owner has split off-centre."""

    def layer(kind, columns, rows, **facts):
        runs = [number for y in rows for number in (columns.start, y, len(columns))]
        return {"type": kind, "pixels": [], "compressedPixels": runs, "metaData": facts}

    rim = [(x, y) for x in range(99, 181) for y in range(99, 161) if x in (99, 180) or y in (99, 160)]
    layers = [
        {"type": "wall", "pixels": [number for cell in rim for number in cell]},
        layer("segment", range(100, 120), range(100, 160), name="Küche", segmentId="7"),
        layer("segment", range(120, 180), range(100, 160), segmentId=8),
    ]
    entities = [
        {"type": "charger_location", "points": [890, 650]},
        {"type": "no_go_area", "points": [520, 520, 560, 520, 560, 560, 520, 560]},
        {"type": "virtual_wall", "points": [700, 500, 700, 560]},
    ]
    return {"size": {"x": 1000, "y": 1000}, "pixelSize": 5, "layers": layers, "entities": entities}


def test_valetudos_rooms_names_dock_and_no_go_areas_are_kept(tmp_path):
    (file := tmp_path / "export.json").write_text(json.dumps(valetudo()), encoding="utf-8-sig")
    rooms = cli("floors", "import", file, "--state", tmp_path)[1]["rooms"]
    assert rooms == [{"name": "Küche", "area_m2": 3.0}, {"name": "room 2", "area_m2": 9.0}]
    floor_map = saved.load(Database(tmp_path), 1)
    assert np.allclose(floor_map.dock, (8.8, 3.5, 0), atol=0.05) and len(floor_map.avoided) == 2
    assert np.allclose(floor_map.locate(floor_map.things["keep-out 1"].place), (5.4, 4.6))
    grid = floor_map.occupancy.grid()
    assert [room.area_m2 for room in floor_map.rooms.redrawn(grid, grid.free, floor_map.graph).all] == [3.0, 9.0]
    assert split_map(Context(None), file, out=tmp_path)["rooms"] == rooms


JSON = st.recursive(
    st.integers(-2, 3000) | st.sampled_from([None, "wall", 1e300]), lambda items: st.lists(items, max_size=7)
)


@given(
    st.sampled_from(["layers", "entities"]),
    st.integers(0, 2),
    st.sampled_from(["type", "pixels", "compressedPixels", "points"]),
    JSON,
)
def test_any_valetudo_map_is_read_or_refused(part, index, key, value):
    (content := valetudo())[part][index][key] = value
    with contextlib.suppress(InputError):
        home = read_valetudo(content, "x")
        assert not (home.grid.free & home.grid.occupied).any() and all(len(each) > 2 for each in home.keep_outs)


@pytest.mark.parametrize("nan", ["-nan", "nan", ".nan", "-nan(ind)"])
def test_an_origin_with_nan(tmp_path, nan):
    path = write_map(tmp_path, plan())
    path.write_text(f"image: plan.png\nresolution: 0.05\norigin: [1.5, -2, {nan}]\n")
    assert read_map(path).frame.origin == (1.5, -2, 0)


@given(st.floats(-3, 6), st.floats(-3, 6))
def test_a_speed_mask_holds_for_the_whole_body(x, y):
    mask = SpeedMask(Frame(Pose(), 0.05, (20, 20)), np.full((20, 20), 10, np.uint8), 0.0, 0.01, False)
    outside_m = max(-x, x - 1, -y, y - 1)
    if not 0.25 < outside_m < 0.45:
        assert mask.limit_m_s((x, y), 0.3) == pytest.approx(0.1 if outside_m < 0.3 else 0.3)


@needs_shared
def test_nav2s_speed_mask():
    assert {0, 25, 50} <= {*np.unique(read_values(SHARED / "data/maps/nav2/depot_speed.yaml")[1]).tolist()}


@needs_shared
@pytest.mark.parametrize("name", ["giraff/movecare_map", "giraff/Sarmis2_map_adj", "mh_amcl_lab/lab"])
def test_no_room_lies_in_unknown_space(tmp_path, name):
    grid = read_map(path := SHARED / f"data/maps/{name}.yaml")
    split_map(Context(None), path, out=tmp_path)
    labelled = np.asarray(Image.open(tmp_path / "rooms.png"))[::-1] > 0
    assert labelled[grid.free].mean() > 0.9 and not labelled[~grid.free & ~grid.occupied].any()


def test_furniture_drawn_in_grey_is_part_of_its_room_and_an_unseen_patch_is_not(tmp_path):
    grey = np.pad(np.full((80, 80), 254, np.uint8), 3)
    grey[20:30, 20:30], grey[50:60, 50:60] = 150, 205
    split_map(Context(None), write_map(tmp_path, grey), out=tmp_path)
    labels = np.asarray(Image.open(tmp_path / "rooms.png"))
    assert (labels[40, 40], labels[25, 25], labels[55, 55]) == (1, 1, 0)


def test_an_initial_pose_is_refined_by_the_scan_or_refused(tmp_path):
    graph = floor_of(HomeMap(read_map(write_map(tmp_path, plan()))), None, RobotProfile()).graph
    slam, true = Slam(Pose(9, 9), Background(lockstep=True), graph), graph.pose(3)
    slam.lost = True
    assert not slam.take_hint(Pose(30, 30), graph.keyframes[3].cloud) and slam.lost
    assert slam.take_hint(true.then(Pose(0.4, -0.3, 0.4)), graph.keyframes[3].cloud) and not slam.lost
    assert np.allclose(slam.pose, true, atol=0.03)


def test_a_room_that_is_shut_since_the_map_was_made_is_tried_and_reported(tmp_path):
    grey = np.zeros((50, 110), np.uint8)
    grey[2:48, 2:64] = grey[2:48, 66:108] = grey[17:33, 64:66] = 254
    cli("floors", "import", write_map(tmp_path, grey, "open"), "--state", tmp_path)
    grey[17:33, 64:66] = 0
    report = run("clean the house", write_map(tmp_path, grey, "shut"), tmp_path)
    assert (report["status"], report["on_saved_map"], report["docked"]) == ("partial", True, True)
