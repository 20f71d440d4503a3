"""The pytest plug-in. It imports the simulator only when a test asks for it."""

from pathlib import Path
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from robot_agent_sim.kit import Scene


@pytest.fixture
def scene(tmp_path: Path) -> "Scene":
    """An empty room of 4 by 3 m, with a robot on its dock and a state folder of its own."""
    from robot_agent_sim.kit import Scene

    return Scene(tmp_path)
