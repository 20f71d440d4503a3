"""The commands that talk to devices on this machine's own ports."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, cast

from pydantic import Field
from robot_agent_drivers.port import ports
from robot_agent_hardware import calibrate, doctor, setup
from robot_agent_hardware.profile import load_profile

from robot_agent import environment
from robot_agent.cli.options import PROFILE, WorldFlags
from robot_agent.errors import InputError
from robot_agent.operations.context import Context
from robot_agent.operations.declaration import Shown, about, operation
from robot_agent.reports import RunReport, done

Profile = Annotated[str, about(PROFILE)]
NEW_PROFILE = Path("robot.yaml")


@operation("setup")
def set_up_robot(
    context: Context,
    *,
    port: Annotated[Sequence[str], about("look here, and not at every serial port"), Shown("PORT")] = (),
    robot: Annotated[str | None, about(f"take sizes and mounts from {PROFILE}")] = None,
    out: Annotated[Path | None, about(f"by default {NEW_PROFILE}"), Shown("PROFILE.yaml")] = None,
    yes: Annotated[bool, about("let the robot move to calibrate, without asking")] = False,
) -> setup.SetUp:
    """Find the robot's devices and write its profile, or first install a ROS workspace's dependencies."""
    found = port or ports()
    if environment.is_running_in_it() and not (found or robot or out or yes):  # an install script, run again
        return cast(setup.SetUp, done(environment.READY))
    if not out and NEW_PROFILE.exists():
        raise InputError(f"{NEW_PROFILE} exists. To replace it, add --out {NEW_PROFILE}.")
    return setup.set_up(found, load_profile(robot) if robot else None, out or NEW_PROFILE, yes, context.owner)


@operation("probe")
def probe(
    context: Context,
    device: Annotated[str, about("such as ld19, rplidar-a1, create2, arduino, waveshare-ros or v4l2")],
    port: str,
    *,
    baud: Annotated[int | None, Field(ge=300, le=4_000_000)] = None,
) -> doctor.Reading:
    """Print one reading from a device."""
    return doctor.probe(device, port, baud)


@operation("doctor")
def check_robot(
    context: Context,
    *,
    robot: Profile,
    drive: Annotated[bool, about("also check the wheels, by a short drive")] = False,
) -> doctor.Checkup:
    """Check a profile against what is plugged in."""
    return doctor.doctor(load_profile(robot), drive, context.owner.progress)


@operation("calibrate")
def calibrate_robot(
    context: Context, *, robot: Profile, out: Annotated[Path, about("for the tuned profile"), Shown("PROFILE.yaml")]
) -> calibrate.Calibrated:
    """Find wheel scale, track and the LiDAR's mount from a short drive."""
    return calibrate.calibrate(load_profile(robot), out, context.owner.progress)


@operation("emulate", cancellable=True)
def emulate(
    context: Context,
    *,
    robot: Profile,
    out: Annotated[Path, about("for the ports and their profile"), Shown("DIR")],
    flags: WorldFlags,
) -> RunReport:
    """Put a profile's devices on ptys, backed by the simulator."""
    from robot_agent_sim.emulators.rig import Rig

    rig = Rig(load_profile(robot), flags.options(robot, camera=False, keep_truth=True), out)
    context.owner.tell(f'Ready. In another terminal: robot-agent run "clean the house" --robot {rig.profile_file}')
    return cast(RunReport, {**rig.run(context.owner.cancelled), **done(f"The true path is in {out / 'truth.csv'}.")})
