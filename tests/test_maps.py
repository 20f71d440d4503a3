import contextlib
import math

import numpy as np
import pytest
from helpers import SHARED, needs_shared, write_map, write_world
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from robot_agent_sim.worldfile import load_world

from robot_agent import gridmap
from robot_agent.errors import InputError
from robot_agent.gridmap import read_map

GREY = np.array([[0, 205, 254], [254, 254, 0]], np.uint8)
FREE, OCCUPIED = (GREY == 254)[::-1], (GREY == 0)[::-1]
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.sampled_from(["at", "size", "between"]), inner),
    max_leaves=10,
)


def assert_as_drawn(path):
    grid = read_map(path)
    assert (grid.free == FREE).all() and (grid.occupied == OCCUPIED).all()


@pytest.mark.parametrize(
    ("pixels", "header"),
    [
        (GREY, {"free_thresh": 0.25}),
        (255 - GREY, {"negate": 1, "free_thresh": 0.25}),
        (np.dstack([GREY] * 3), {}),
        (np.dstack([GREY] * 3 + [np.full_like(GREY, 255)]), {}),
        (GREY.astype(np.uint16) * 257, {}),
        (np.array([[100, 255, 0], [0, 0, 100]], np.uint8), {"mode": "raw"}),
        (GREY, {"image": "/home/someone/maps/plan.png"}),
        (GREY, {"image": "C:\\maps\\plan.png"}),
    ],
)
def test_a_map_loads_as_its_owner_meant_it(tmp_path, pixels, header):
    assert_as_drawn(write_map(tmp_path, pixels, **header))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_windows_text(tmp_path, encoding):
    path = write_map(tmp_path, GREY)
    path.write_bytes(("# Küche\n" + path.read_text()).replace("\n", "\r\n").encode(encoding))
    assert_as_drawn(path)


def test_transparent_cells_are_unknown(tmp_path):
    assert not read_map(write_map(tmp_path, np.dstack([GREY] * 3 + [GREY * 0]))).free.any()


def test_a_rotated_origin_turns_the_map(tmp_path):
    frame = read_map(write_map(tmp_path, GREY, origin=[1, 2, math.pi / 2], resolution=1)).frame
    assert frame.points(np.array([2, 0])) == pytest.approx([0.5, 4.5])


def test_a_written_map_reads_back(tmp_path):
    (tmp_path / "copy").mkdir()
    assert_as_drawn(gridmap.write_map(read_map(write_map(tmp_path, GREY)), tmp_path / "copy"))


@pytest.mark.parametrize(
    ("header", "cause"),
    [
        ({"image": "gone.pgm"}, "missing"),
        ({"image": "plan.yaml"}, "not an image"),
        ({"origin": [math.inf, 0, 0]}, "origin"),
        ({"resolution": 0}, "resolution"),
        ({"free_thresh": 0.9}, "free_thresh"),
        ({}, "no free floor wide enough"),
    ],
)
def test_a_bad_map_names_its_fault(tmp_path, header, cause):
    with pytest.raises(InputError, match=cause):
        load_world(str(write_map(tmp_path, GREY, **header)), 0.17)


def test_maps_past_the_limits_are_refused(tmp_path):
    with pytest.raises(InputError, match="2,500 m²"):
        load_world(str(write_map(tmp_path, np.full((1100, 1100), 254, np.uint8))), 0.17)
    Image.new("1", (4100, 4100)).save(tmp_path / "plan.png")
    with pytest.raises(InputError, match="16,000,000 pixels"):
        read_map(tmp_path / "plan.yaml")
    (tmp_path / "plan.yaml").write_text("image: " + "[" * 5000)
    with pytest.raises(InputError, match="nests deeper"):
        read_map(tmp_path / "plan.yaml")


@given(key=st.sampled_from(["image", "resolution", "origin", "negate", "mode", "free_thresh"]), value=VALUES)
def test_any_header_loads_or_is_refused(tmp_path_factory, key, value):
    with contextlib.suppress(InputError):
        grid = read_map(write_map(tmp_path_factory.getbasetemp(), GREY, **{key: value}))
        assert grid.free.shape == GREY.shape and not (grid.free & grid.occupied).any()


@given(data=st.binary(max_size=60), suffix=st.sampled_from([".yaml", ".png"]))
def test_garbage_is_refused(tmp_path_factory, data, suffix):
    path = write_map(tmp_path_factory.getbasetemp(), GREY)
    path.with_suffix(suffix).write_bytes(data)
    with pytest.raises(InputError):
        read_map(path)


@given(key=st.sampled_from(["version", "map", "doors", "furniture", "drops", "dock", "rooms"]), value=VALUES)
def test_any_world_file_loads_or_is_refused(tmp_path_factory, key, value):
    with contextlib.suppress(InputError):
        assert load_world(str(write_world(tmp_path_factory.getbasetemp(), **{key: value})), 0.17).floor.free.any()


@needs_shared
@pytest.mark.parametrize("path", sorted(SHARED.glob("data/maps/*/*.yaml")), ids=lambda path: path.stem)
def test_peoples_maps_load(path):
    grid = read_map(path)
    grey = np.asarray(Image.open(path.with_suffix(".pgm")))[::-1]
    assert not grid.free[grey == 205].any()
    if "speed" not in path.stem:
        assert (grid.free == (grey == 254)).all()
        assert grid.free[grid.frame.index(load_world(str(path), 0.17).briefing.dock.xy)]
