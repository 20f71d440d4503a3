"""Replaying recordings."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

from robot_agent.cores import usable_cores
from robot_agent.operations.context import Context
from robot_agent.operations.declaration import Jobs, Ray, Shown, operation
from robot_agent.recording.replay import Replayed, replay_all
from robot_agent.runner import Runner


@operation("replay")
def replay(
    context: Context, files: Annotated[list[Path], Shown("FILE.mcap")], *, jobs: Jobs = None, ray: Ray = None
) -> Replayed:
    """Run the agent again on recordings."""
    with closing(Runner(jobs or (1 if ray else min(len(files), usable_cores())), ray)) as runner:
        return replay_all(files, runner)
