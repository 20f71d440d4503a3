"""The simulated robot. It gives the agent noisy readings, and keeps the truth for scoring."""

import math
import time
from array import array
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from robot_agent.body import TICK_S, BodyOptions, CameraMount, Command, Percept, Power, RobotProfile, Scan
from robot_agent.geometry import Array, Pose, wrap
from robot_agent.parts import Parts
from robot_agent.plugins import plugin_names
from robot_agent_sim.chassis import Chassis
from robot_agent_sim.dirt import FloorDirt
from robot_agent_sim.drivetrain import Drivetrain
from robot_agent_sim.film import Film
from robot_agent_sim.flaws import Flaws, draw_flaws
from robot_agent_sim.lidar import Lidar, skewed
from robot_agent_sim.occupants import Occupants
from robot_agent_sim.physics import Physics, floor_slabs
from robot_agent_sim.scenery import CAMERA, Scenery
from robot_agent_sim.staging import staged
from robot_agent_sim.urdf import OwnRobot, load_robot
from robot_agent_sim.world import World, beacon_buoys
from robot_agent_sim.worldfile import load_world

CLIFF_SENSOR_INSET_M = 0.015
FRAME_EVERY_M, FRAME_EVERY_RAD = 0.15, 0.7
REST_S = 0.35  # a frame comes this long after the robot halts
WALKER_FRAME_S, SEEN_M = 1.0, 4.5  # and this often while someone is ahead, within that range
SETTLING_S = 1.0
GUI_SPEED_UP = 4
# Power drawn, as a share of cleaning on the move at normal power.
IDLE_LOAD, DRIVE_LOAD = 0.2, 0.2
VACUUM_LOAD: dict[Power, float] = {"off": 0.0, "quiet": 0.35, "normal": 0.6, "max": 1.2}


class SimBody:
    """A `Body` in PyBullet."""

    lockstep = True

    def __init__(
        self,
        world: World,
        options: BodyOptions,
        profile: RobotProfile,
        tick_s: float = TICK_S,
        own: OwnRobot | None = None,
        flaws: Flaws | None = None,
    ) -> None:
        self._flaws = flaws = flaws or draw_flaws(options.realism, options.seed)
        world = staged(world, options, flaws, profile.radius_m)
        self.profile = profile
        self.briefing = world.briefing
        self._options, self._dock, self._tick_s = options, world.dock, tick_s
        self._rng = np.random.default_rng(options.seed)
        self._film = Film(options.video) if options.video else None
        chassis = own.chassis if own else Chassis.vacuum(profile.radius_m)
        self._physics = Physics(world, options.gui, chassis)
        if options.start:
            self._physics.carry_robot(options.start)
        self._parts = Parts(own.parts if own else {}, self._physics.id, self._physics.robot)
        self._settled_s = 0.0  # until then, something other than the wheels may be moving
        self._ticks = 0
        self.before_tick: Callable[[float], None] = lambda time_s: None  # for a test that changes the scene
        self._pose, self._fell = self._physics.pose()
        self._lumps, self._touched, self._rammed = [k for k in world.lumps if k.kind != "spill"], set[int](), 0
        self._in_contact = False
        self._traps, self._black_carpets, self._has_drops = world.traps, world.black_carpets, bool(world.drops)
        self._has_beacon = bool(world.dock_plate and (flaws != Flaws() or options.start or options.dock_at))
        self._scenery = None
        if profile.camera or options.gui or options.video:
            # A generator of its own, so that a seed gives the same sensors with the camera and without.
            self._scenery = Scenery(
                self._physics.call, world, floor_slabs(world), np.random.default_rng([options.seed, 1])
            )
        self.occupants = Occupants(self._physics, self._scenery, chassis.lidar_height_m, options.keep_truth)
        for name, mover in world.movers.items():
            self.occupants.add(name, mover)
        for name, box in world.loose.items():
            self.occupants.add_loose(name, box)
        self.occupants.step(0.0, 0.0, self._pose, profile.radius_m)
        self._lidar = Lidar(world, self._rng, chassis.lidar_height_m)
        self._dirt = FloorDirt(world, profile.swath_m, self._rng)
        bearings = np.array(profile.cliff_bearings_rad)
        rim_m = profile.radius_m - CLIFF_SENSOR_INSET_M
        self._cliff_sensors = rim_m * np.column_stack([np.cos(bearings), np.sin(bearings)])
        self._wheels = Drivetrain(self._physics, flaws, world.thresholds, self._rng, options.seed)
        self._on_the_way: deque[Percept] = deque(maxlen=round(flaws.reading_delay_s / tick_s) + 1)
        self._battery_percent = options.battery_percent
        self._dirt_reading, self._on_carpet = 0.0, False
        self._bump_rad: float | None = None
        self._bumps = 0
        self._frame: Array | None = None
        self._frame_pose, self._frame_s, self._moved_s, self._saw_walker = Pose(math.inf), 0.0, -math.inf, False
        self._truth = array("d")

    @property
    def _time_s(self) -> float:
        return round(self._ticks * self._tick_s, 6)

    @property
    def _docked(self) -> bool:
        x, y, yaw = self._dock.to(self._pose)
        return abs(x) < 0.025 and abs(y) < 0.035 and abs(yaw) < 0.25

    @property
    def from_dock(self) -> Pose:
        """Ground truth, for emulating the dock's beacon."""
        return self._dock.to(self._pose)

    @property
    def true_pose(self) -> Pose:
        return self._pose

    @property
    def harm(self) -> dict[str, Any]:
        return {
            "fell": self._fell,
            "bumps": self._bumps,
            "clutter_touched": sorted(self._touched),
            "rammed": self._rammed,
        }

    def sense(self) -> Percept:
        """Nothing in a late reading tells that it is late."""
        readings, now_s = self._on_the_way, self._time_s
        if readings and readings[-1].time_s == now_s:
            readings.pop()
        readings.append(self._read())
        if (late := readings[0]).time_s == now_s:
            return late
        assert late.scan
        return replace(late, time_s=now_s, odometry_time_s=now_s, scan=replace(late.scan, time_s=now_s))

    def _read(self) -> Percept:
        frame = None
        if self._scenery and self.profile.camera and self._frame_is_due(self.profile.camera):
            self._frame_pose, self._frame_s, self.occupants.changed = self._pose, self._time_s, False
            frame = self._frame = self._scenery.photograph(self._pose, self.profile.camera, not self._wheels.turning)
            self._saw_walker = self._faces_walker(self.profile.camera)
        left, right = beacon_buoys(self.from_dock) if self._has_beacon else (False, False)
        return Percept(
            time_s=self._time_s,
            odometry=self._wheels.odometry,
            odometry_time_s=self._time_s,
            speed_m_s=self._wheels.speed_m_s,
            scan=self._scan(),
            battery_percent=round(self._battery_percent, 1),
            docked=self._docked,
            charging=self._docked,
            dock_beam=left - right if left or right else None,
            bump_rad=self._bump_rad,
            cliffs=self._read_cliff_sensors(),
            dirt=min(max(self._dirt_reading * self._rng.normal(1, 0.15), 0.0), 1.0),
            on_carpet=self._on_carpet,
            frame=frame,
            readings=self._parts.sense(),
        )

    def act(self, command: Command) -> None:
        self.before_tick(self._time_s)
        if self._time_s >= command.expires_s or self._battery_percent <= 0:
            command = Command()
        if command.power != "off" and not (self.profile.has("vacuum") or self.profile.dry_runs):
            command = replace(command, power="off")
        if self._options.keep_truth:
            self._truth.extend((self._time_s, *self._pose, command.power != "off"))
            self.occupants.note_places(self._time_s)
        self._parts.act(command, self._time_s)
        self._settled_s = self._time_s + SETTLING_S if command.actuators else self._settled_s
        before = self._pose
        trapped, unsettled = (
            any(trap.holds(before.xy) for trap in self._traps),
            self._time_s < self._settled_s,
        )
        self._wheels.drive(Command() if trapped else command, before, self._time_s, self._tick_s, unsettled)
        self._ticks += 1
        self._pose, tipped = self._physics.pose()
        self._fell |= tipped
        self._dirt_reading, self._on_carpet = self._dirt.vacuum(self._pose, command.power)
        self._moved_s = self._time_s if self._wheels.turning else self._moved_s
        self.occupants.step(self._time_s, self._tick_s, self._pose, self.profile.radius_m)
        self._judge_harm(before)
        self._wheels.read_encoders(self._on_carpet, self._tick_s)
        self._read_bumper()
        self._use_battery(command)
        if self._film and self._scenery:
            self._film.add(self._scenery, self._pose, self._time_s, self._frame)
        if self._options.gui and self._scenery:
            self._scenery.place_movers()
            self._physics.watch(self._pose.xy)
            time.sleep(self._tick_s / GUI_SPEED_UP)

    def close(self, out: Path | None) -> dict[str, Any]:
        self.occupants.note_places(self._time_s)
        loose = {"loose_things": self.occupants.loose} if self.occupants.loose else {}
        self._parts.close()
        self._physics.close()
        if self._film:
            self._film.close()
        if out:
            self.occupants.write_walkers(out / "walkers.csv")
            np.savetxt(
                out / "truth.csv", self.true_path(), "%.2f,%.4f,%.4f,%.4f,%d", header="t,x,y,yaw,cleaning", comments=""
            )
            if self._frame is not None:
                Image.fromarray(self._frame).save(out / "camera.png")
        removed = round(self._dirt.removed_share(), 3)
        return {"docked": self._docked, "dirt_removed": removed, **self.harm, **loose}

    def carry_to(self, pose: Pose) -> None:
        self._physics.carry_robot(pose)
        self._pose = pose
        self._wheels.trace.clear()

    def true_path(self) -> Array:
        """Rows of t, x, y, yaw and whether it is cleaning."""
        return np.vstack([np.reshape(self._truth, (-1, 5)), (self._time_s, *self._pose, 0)])

    def _frame_is_due(self, camera: CameraMount) -> bool:
        """Drawing is slow, so a frame comes only when the view has changed."""
        turned_rad = abs(wrap(self._pose.yaw - self._frame_pose.yaw))
        if self._pose.distance_m(self._frame_pose) > FRAME_EVERY_M or turned_rad > FRAME_EVERY_RAD:
            return True
        if self._frame_s < self._moved_s + REST_S <= self._time_s or self.occupants.changed:
            return True
        return self._time_s >= self._frame_s + WALKER_FRAME_S and (self._saw_walker or self._faces_walker(camera))

    def _faces_walker(self, camera: CameraMount) -> bool:
        places = (self._pose.to(walker.pose) for walker in self.occupants.walkers.values())
        return any(math.hypot(x, y) < SEEN_M and abs(math.atan2(y, x)) < 0.6 * camera.fov_rad for x, y, _ in places)

    def _judge_harm(self, before: Pose) -> None:
        radius_m = self.profile.radius_m
        self._touched |= {k for k, lump in enumerate(self._lumps) if lump.gap_m(self._pose) < radius_m}
        walkers = self.occupants.walkers.values()
        # A walker never comes this close by itself.
        ramming = any(w.gap_m(self._pose, radius_m) < min(0.003, w.gap_m(before, radius_m)) for w in walkers)
        self._rammed += ramming and not self._in_contact
        self._in_contact = ramming

    def _scan(self) -> Scan:
        mount, sweep_s, now_s = (
            self.profile.lidar_mount.then(Pose(yaw=self._flaws.lidar_yaw_rad)),
            self._flaws.sweep_s,
            self._time_s,
        )
        sensor = self._pose.then(mount)
        scan = self._lidar.scan(sensor, now_s, self.occupants.outlines())
        if not (self._wheels.trace and self._wheels.trace[-1][0] > now_s - abs(sweep_s)):
            return scan
        rows = [(time_s - now_s, *sensor.to(pose.then(mount))) for time_s, pose in self._wheels.trace]
        path = np.array([*rows, (0, 0, 0, 0)][:: 1 if sweep_s > 0 else -1])
        return skewed(scan, path[:, 0] / sweep_s + (sweep_s > 0), path[:, 1:])

    def _read_cliff_sensors(self) -> tuple[bool, ...]:
        if not (len(self._cliff_sensors) and (self._has_drops or self._black_carpets)):
            return (False,) * len(self._cliff_sensors)
        over_air = self._physics.over_air(points := self._pose.outward(self._cliff_sensors))
        for carpet in self._black_carpets:
            over_air = tuple((carpet.contains(points) | over_air).tolist())
        return over_air

    def _read_bumper(self) -> None:
        touches = [self._pose.to(Pose(*point)) for point in self._physics.touches()]
        bearings = [math.atan2(touch.y, touch.x) for touch in touches if touch.x > 0]
        self._bumps += bool(bearings) and self._bump_rad is None
        # Like a real bumper's two switches, it tells only left, right or both.
        self._bump_rad = None
        if bearings:
            self._bump_rad = 0.9 * (any(b > -0.35 for b in bearings) - any(b < 0.35 for b in bearings))

    def _use_battery(self, command: Command) -> None:
        if self._docked and command.power == "off":
            change = 1 / self.profile.charge_min
        else:
            load = IDLE_LOAD + DRIVE_LOAD * self._wheels.turning + VACUUM_LOAD[command.power]
            change = -load / self.profile.runtime_min
        self._battery_percent = min(max(self._battery_percent + 100 * change * self._tick_s / 60, 0.0), 100.0)


def open_body(options: BodyOptions, flaws: Flaws | None = None) -> SimBody:
    own = load_robot(options.robot) if options.robot not in plugin_names("bodies") else None
    profile = own.profile if own else RobotProfile(camera=CAMERA)
    profile = profile if options.camera else replace(profile, camera=None)
    return SimBody(
        load_world(options.world, profile.radius_m, profile.has("dock")), options, profile, own=own, flaws=flaws
    )
