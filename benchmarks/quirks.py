"""One home with a door that is shut at certain hours, a chair that traps and a deep rug, in PyBullet."""

import random
import sys
import tempfile
from datetime import datetime, timedelta
from pathlib import Path

import yaml
from common import print_table

from robot_agent.body import BodyOptions
from robot_agent.learning.episodes import recent
from robot_agent.operations import learning
from robot_agent.operations.context import Context
from robot_agent.operations.running import RunOptions, run_goal

EPISODES = 24
SHUT_HOURS = range(13, 15)
HOME = {
    "version": 1,
    "walls": [
        [[0, 0], [6.6, 0], [6.6, 2.2], [0, 2.2], [0, 0]],
        *([[x, y], [x, y + 0.7]] for x in (2.2, 4.4) for y in (0, 1.5)),
    ],
    "carpets": [{"at": [3.3, 1.1], "size": [2.0, 2.0], "deep": True}],
    "traps": [{"at": [1.1, 1.7], "size": [0.35, 0.35]}],
    "dock": [3.3, 0.255, -90],
    "rooms": {"study": [1.1, 1.0], "lounge": [3.3, 1.1], "nursery": [5.5, 1.1]},
}

if __name__ == "__main__":
    rng, episodes = random.Random(0), int(sys.argv[1]) if sys.argv[1:] else EPISODES
    with tempfile.TemporaryDirectory() as name, Context(Path(name)) as context:
        world = Path(name, "world.yaml")
        for day in range(episodes + 1):
            hour = rng.choice((9, 13, 14, 17)) if day else 9
            door = {"between": [[4.4, 0.7], [4.4, 1.5]], "closed": hour in SHUT_HOURS}
            world.write_text(yaml.safe_dump(HOME | {"doors": [door]}))
            clock = datetime(2026, 1, 5, hour) + timedelta(days=3 * day)
            options = RunOptions(body=BodyOptions(str(world), day, camera=False), clock_s=clock.timestamp())
            report = run_goal("clean for 15 minutes" if day else "map the house", options, context)
            print(day, hour, report["status"], report["message"], report["proposed"], file=sys.stderr)
            learning.approve_changes(context)
        failed = [sum(step.failed for step in episode.steps) for episode in recent(context.library.database, None)[1:]]
        print_table([{"failed steps, first 10": sum(failed[:10]), "last 10": sum(failed[-10:])}])
        print(learning.manual(context)["markdown"])
