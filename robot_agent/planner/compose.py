"""Has the model write a skill for a goal, and repair it until it type-checks."""

import re

from robot_agent.library.library import Library
from robot_agent.library.phrases import Vocabulary
from robot_agent.library.sandbox import Program, Sandbox
from robot_agent.library.skill import SkillError, api_source, parse_skill
from robot_agent.planner.client import Endpoint, complete

ATTEMPTS = 4
SKILLS_SHOWN = 4


def compose(goal: str, home: Vocabulary, library: Library, sandbox: Sandbox, endpoint: Endpoint) -> Program:
    skills = "\n".join(f"{s.signature}  # {s.description}" for s in library.nearest(goal, SKILLS_SHOWN))
    system = (
        "You program a robot vacuum. Reply with one Python function that takes no arguments and meets the "
        f"owner's goal, in a code block. It may use only this API and these skills.\n{api_source()}\n{skills}"
    )
    request = f"Rooms: {', '.join(home.rooms)}\nThings: {', '.join(home.things)}\nGoal: {goal}"
    feedback = ""
    for _ in range(ATTEMPTS):
        reply = complete(
            endpoint, [{"role": "system", "content": system}, {"role": "user", "content": request + feedback}]
        )
        fenced = re.search(r"```\w*\n(.*?)```", reply, re.DOTALL)
        code = fenced[1] if fenced else reply
        try:
            program = library.link(parse_skill(code), {})
            sandbox.check(program)
            return program
        except SkillError as error:
            fault, feedback = error, f"\nYour last code:\n{code}\nIts fault: {error}"
    raise SkillError(f"The model wrote no valid skill in {ATTEMPTS} attempts. {fault}")
