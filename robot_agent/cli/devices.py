"""The commands that talk to devices on this machine's own ports."""

from pathlib import Path
from typing import Annotated, cast

from pydantic import Field
from robot_agent_hardware import calibrate, doctor
from robot_agent_hardware.profile import load_profile

from robot_agent.cli.options import PROFILE, WorldFlags
from robot_agent.operations.context import Context
from robot_agent.operations.declaration import Shown, about, operation
from robot_agent.reports import RunReport, done

Profile = Annotated[str, about(PROFILE)]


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
    """Find wheel scale, track and LiDAR yaw from a short drive."""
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
