"""Reads a world's mesh files. PyBullet gets only checked arrays, since its own readers abort on a bad file."""

import io
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from robot_agent.errors import InputError
from robot_agent.files import read_bytes
from robot_agent.geometry import Array
from robot_agent_sim.box import Colour

KINDS = ("obj", "stl", "ply", "glb", "gltf")
MAX_BYTES = 50_000_000
MAX_TRIANGLES = 500_000  # in a world
MAX_SIDE_M = 100
TEXTURE_PX, LARGE_M2 = (256, 512), 10.0  # the second for a large surface. PyBullet keeps six copies of each
FLAT_M = 0.012  # what is lower is a floor or a rug, and is driven over


@dataclass(frozen=True)
class Mesh:
    """The triangles of one material."""

    triangles: Array
    colour: Colour
    texture: Array | None = None
    uvs: Array | None = None  # for each corner of each triangle

    def placed(self, at: tuple[float, float, float], rpy_deg: tuple[float, float, float]) -> "Mesh":
        turn = Rotation.from_euler("xyz", rpy_deg, degrees=True).as_matrix()
        return replace(self, triangles=self.triangles @ turn.T + at)

    def between(self, low_m: float, high_m: float) -> Array:
        """The triangles that reach into that range of heights."""
        heights_m = self.triangles[..., 2]
        return self.triangles[(heights_m.max(axis=1) > low_m) & (heights_m.min(axis=1) <= high_m)]


def section(meshes: list[Mesh], height_m: float) -> Array:
    """Rows of x0, y0, x1, y1, where a level plane cuts the meshes."""
    starts = np.concatenate([np.empty((0, 3, 3)), *(mesh.between(height_m, height_m) for mesh in meshes)])
    ends = np.roll(starts, -1, axis=1)
    cut = (starts[..., 2] > height_m) != (ends[..., 2] > height_m)  # two edges of each triangle
    a, b = starts[cut], ends[cut]
    return (a + (b - a) * (height_m - a[:, 2:]) / (b[:, 2:] - a[:, 2:]))[:, :2].reshape(-1, 4)


def read_mesh(path: Path) -> list[Mesh]:
    import trimesh

    if (kind := path.suffix.lower()[1:]) not in KINDS:
        raise InputError(f"Can't read the mesh {path}. Export it as one of: {', '.join(KINDS)}.")
    data = io.BytesIO(read_bytes(path, MAX_BYTES))
    try:
        scene: Any = trimesh.load(data, kind, trimesh.resolvers.FilePathResolver(str(path)), "scene", process=False)
        meshes = [_of(part) for part in scene.dump() if len(getattr(part, "faces", ()))]
    except Exception as error:  # each format's reader has its own kinds
        raise InputError(f"The mesh {path} is damaged ({str(error)[:100]}). Export it again.") from None
    if not meshes:
        raise InputError(f"The mesh {path} has no faces. Export it again, with its surfaces.")
    if not all(np.isfinite(mesh.triangles).all() for mesh in meshes):
        raise InputError(f"The mesh {path} has a vertex that is not a number. Export it again.")
    if max(np.abs(mesh.triangles).max() for mesh in meshes) > MAX_SIDE_M:
        raise InputError(f"The mesh {path} reaches past {MAX_SIDE_M} m. Export it in metres.")
    return meshes


def _of(part: Any) -> Mesh:
    triangles, material = np.array(part.triangles, float).reshape(-1, 3, 3), getattr(part.visual, "material", None)
    image = getattr(material, "image", None) or getattr(material, "baseColorTexture", None)
    if image and part.visual.uv is not None:
        image = image.convert("RGB")
        image.thumbnail((TEXTURE_PX[bool(part.area > LARGE_M2)],) * 2)
        return Mesh(triangles, (1, 1, 1), np.asarray(image), np.nan_to_num(np.asarray(part.visual.uv)[part.faces]))
    red, green, blue = (np.asarray((material or part.visual).main_color[:3]) / 255).tolist()
    return Mesh(triangles, (red, green, blue))
