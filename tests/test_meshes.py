"""Worlds that are made of mesh files."""

import contextlib
import math

import numpy as np
import pytest
import trimesh
import yaml
from helpers import coverage, run
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from robot_agent_sim.body import open_body
from robot_agent_sim.meshes import read_mesh
from robot_agent_sim.worldfile import load_world

from robot_agent.body import BodyOptions, Command, Pose
from robot_agent.errors import InputError

WALLS = [(1.2, 0, 0), (1.2, 2.4, 0), (0, 1.2, 90), (2.4, 1.2, 90)]


def mesh_world(folder, kind="obj"):
    trimesh.creation.box((2.5, 0.1, 1)).export(folder / f"wall.{kind}")
    trimesh.creation.box((0.3, 0.3, 0.3)).export(folder / "crate.obj")
    lines = [line for line in (folder / "crate.obj").read_text().splitlines() if line.startswith(("v ", "f "))]
    faces = [f"f {'/1 '.join(line.split()[1:])}/1" for line in lines if line[0] == "f"]
    (folder / "crate.obj").write_text("\n".join(["mtllib crate.mtl", *lines[:8], "vt 0.5 0.5", "usemtl red", *faces]))
    (folder / "crate.mtl").write_text("newmtl red\nmap_Kd crate.png\n")
    Image.new("RGB", (4, 4), (250, 0, 0)).save(folder / "crate.png")
    meshes = [{"file": f"wall.{kind}", "at": [x, y, 0.5], "rpy_deg": [0, 0, yaw]} for x, y, yaw in WALLS]
    meshes.append({"file": "crate.obj", "name": "crate", "at": [1.5, 1.2, 0.15]})
    (path := folder / "world.yaml").write_text(
        yaml.safe_dump({"version": 1, "dock": [0.255, 0.6, 180], "meshes": meshes})
    )
    return path


@pytest.mark.parametrize("kind", ["obj", "stl", "ply", "glb"])
def test_a_mesh_is_solid_and_is_seen_by_lidar_and_camera(tmp_path, kind):
    body = open_body(BodyOptions(str(mesh_world(tmp_path, kind)), start=Pose(0.9, 1.2)))
    percept = body.sense()
    assert np.sort(percept.scan.ranges_m[:5])[2] == pytest.approx(0.45, abs=0.02)
    red, green, _ = percept.frame[60, 160].tolist()
    assert red > 120 and green < 20
    for _ in range(20):
        body.act(Command(0.2, expires_s=math.inf))
    assert body.sense().bump_rad == 0 and body.true_pose.x == pytest.approx(1.18, abs=0.02)
    body.close(None)


def test_a_room_of_meshes_is_cleaned(tmp_path):
    report = run("clean the house", world := mesh_world(tmp_path), tmp_path, out=tmp_path)
    assert (report["status"], report["docked"]) == ("done", True) and coverage(world, tmp_path) > 0.97


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (None, "crate.obj"), ("", "no faces"), ("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 9", "damaged"),
        ("v 0 0 nan\nv 1 0 0\nv 0 1 0\nf 1 2 3", "not a number"), ("v 0 0 0\nv 900 0 0\nv 0 1 0\nf 1 2 3", "metres"),
    ],
)  # fmt: skip
def test_a_bad_mesh_gets_a_message(tmp_path, content, words):
    world, file = mesh_world(tmp_path), tmp_path / "crate.obj"
    file.unlink() if content is None else file.write_text(content)
    with pytest.raises(InputError, match=words):
        load_world(str(world), 0.17)


@given(st.sampled_from(["obj", "stl", "ply", "glb"]), st.binary(max_size=20), st.integers(0, 700))
def test_a_corrupt_mesh_is_refused_or_read(tmp_path_factory, kind, noise, at):
    trimesh.creation.box().export(path := tmp_path_factory.getbasetemp() / f"box.{kind}")
    path.write_bytes(path.read_bytes()[:at] + noise + path.read_bytes()[at + 9 :])
    with contextlib.suppress(InputError):
        assert all(np.isfinite(mesh.triangles).all() for mesh in read_mesh(path))
