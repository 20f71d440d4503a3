"""Keyframes, the measured links between them, and the poses that fit those links best."""

import math
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from robot_agent.belief.slam.surfels import SurfelIndex, build_index, fit_surfels, moved
from robot_agent.compiled import compiled
from robot_agent.geometry import Array, Pose, compose
from robot_agent.perception.scan import Cloud

OUTLIER_CHI2 = 30.0
TRUSTING_STEPS, ROBUST_STEPS = 2, 6  # of the optimiser
UNDRIVEN = -1  # the parent of a keyframe that was made from an imported map
LINK = np.dtype([("start", "i4"), ("end", "i4"), ("step", "f8", 3), ("information", "f8", (3, 3))])


class Place(NamedTuple):
    """A pose tied to a keyframe, so that it moves with the map."""

    keyframe: int
    offset: Pose

    @staticmethod
    def of(stored: list[Any]) -> "Place":
        return Place(stored[0], Pose(*stored[1]))


@dataclass(frozen=True)
class Keyframe:
    """A scan that is kept as part of the map."""

    cloud: Cloud
    surfels: Array
    parent: int  # the keyframe that the robot drove from

    @staticmethod
    def of(cloud: Cloud, parent: int) -> "Keyframe":
        return Keyframe(cloud, fit_surfels(cloud.points, *cloud.sensor), parent)


@dataclass
class PoseGraph:
    """Its containers are replaced and never changed, so a shallow copy is a safe snapshot."""

    keyframes: tuple[Keyframe, ...] = ()
    poses: Array = field(default_factory=lambda: np.empty((0, 3)))
    links: Array = field(default_factory=lambda: np.empty(0, LINK))

    def add(self, keyframe: Keyframe, pose: Pose) -> int:
        self.keyframes += (keyframe,)
        self.poses = np.vstack([self.poses, pose])
        return len(self.poses) - 1

    def link(self, start: int, end: int, step: Pose, information: Array) -> None:
        new = np.array([(start, end, tuple(step), information)], LINK)
        # As bytes, since NumPy copies records field by field.
        self.links = np.concatenate([self.links.view(np.uint8), new.view(np.uint8)]).view(LINK)

    def pose(self, keyframe: int) -> Pose:
        return Pose(*self.poses[keyframe].tolist())

    def locate(self, place: Place) -> Pose:
        return self.pose(place.keyframe).then(place.offset)

    def locate_all(self, places: Array) -> Array:
        """Poses for rows that start with keyframe, x, y, yaw."""
        return compose(self.poses[places[:, 0].astype(int)], places[:, 1:4])

    def pin(self, pose: Pose) -> Place:
        keyframe = int(self.straight_m(pose).argmin())
        return Place(keyframe, self.pose(keyframe).to(pose))

    def straight_m(self, pose: Pose) -> Array:
        return np.hypot(self.poses[:, 0] - pose.x, self.poses[:, 1] - pose.y)

    def linked_m(self, keyframe: int) -> Array:
        """Distance to every keyframe along links. Drift between two keyframes grows with it."""
        linked_m = np.full(len(self.poses), np.inf)
        linked_m[keyframe] = 0
        _spread(self.links["start"], self.links["end"], self.links["step"], linked_m)
        return linked_m

    def index(self, members: Array) -> SurfelIndex:
        return build_index(np.concatenate([moved(self.keyframes[k].surfels, self.pose(k)) for k in members]))

    def turned(self, turn: Pose) -> "PoseGraph":
        """With every scan moved by `turn` in the robot's frame, and the whole map likewise about its first keyframe."""
        back, first = turn.to(Pose()), self.pose(0)
        about_first, links = first.then(turn).then(first.to(Pose())), self.links.copy()
        links["step"] = np.reshape([turn.then(Pose(*step)).then(back) for step in links["step"].tolist()], (-1, 3))
        return PoseGraph(
            tuple(Keyframe.of(replace(k.cloud, points=turn.outward(k.cloud.points)), k.parent) for k in self.keyframes),
            np.array([about_first.then(Pose(*pose)).then(back) for pose in self.poses.tolist()]),
            links,
        )

    def optimised(self, new_loop: bool = True) -> Array:
        """Gauss-Newton, with the first keyframe held. Links that disagree with the rest fade out.

        A new loop's link starts far from satisfied, and would be taken for an outlier, so the first steps trust
        every link. With no new loop, one step is enough.
        """
        poses = self.poses.copy()
        ends = np.column_stack([self.links["start"], self.links["end"]])
        unknowns = (3 * ends[:, :, None] + np.arange(3)).reshape(-1, 6)
        where = (unknowns.repeat(6, axis=1).ravel(), np.tile(unknowns, 6).ravel())
        for robust in [False] * TRUSTING_STEPS + [True] * ROBUST_STEPS if new_loop else [True]:
            error, jacobian = _linearise(poses[ends[:, 0]], poses[ends[:, 1]], self.links["step"])
            information = self.links["information"]
            if robust:
                chi2 = np.einsum("ni,nij,nj->n", error, information, error)
                information = information / (1 + chi2 / OUTLIER_CHI2)[:, None, None]
            weighted = jacobian.transpose(0, 2, 1) @ information
            hessian = sparse.csc_matrix(((weighted @ jacobian).ravel(), where))[3:, 3:]
            gradient = np.bincount(unknowns.ravel(), (weighted @ error[:, :, None]).ravel())
            solver = splu(hessian, "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})
            step = solver.solve(-gradient[3:])
            poses[1:] += step.reshape(-1, 3)
            if robust and np.abs(step).max() < 2e-3:
                break
        return poses


@compiled("void(i4[:], i4[:], f8[:,:], f8[::1])")
def _spread(starts: Array, ends: Array, steps: Array, linked_m: Array) -> None:
    """Bellman-Ford, forwards and backwards in turn. Links are in driving order, so it takes few rounds."""
    changed = True
    while changed:
        changed = False
        for turn in range(2 * len(starts)):
            k = min(turn, 2 * len(starts) - 1 - turn)
            a, b = linked_m[starts[k]], linked_m[ends[k]]
            through_m = min(a, b) + math.sqrt(steps[k, 0] ** 2 + steps[k, 1] ** 2) + 0.05
            if through_m < max(a, b):
                linked_m[starts[k] if a > b else ends[k]], changed = through_m, True


def _linearise(start: Array, end: Array, step: Array) -> tuple[Array, Array]:
    """Each link's error in the frame of its measured end, and the derivative by both poses."""
    expected = compose(start, step)
    c, s = np.cos(expected[:, 2]), np.sin(expected[:, 2])
    dx, dy, dyaw = (end - expected).T
    error = np.column_stack([c * dx + s * dy, c * dy - s * dx, (dyaw + np.pi) % (2 * np.pi) - np.pi])
    ax, ay = (end - start)[:, :2].T
    zero, one = np.zeros_like(c), np.ones_like(c)
    jacobian = np.array([
        [-c, -s, c * ay - s * ax, c, s, zero],
        [s, -c, -s * ay - c * ax, -s, c, zero],
        [zero, zero, -one, zero, zero, one],
    ])  # fmt: skip
    return error, jacobian.transpose(2, 0, 1)
