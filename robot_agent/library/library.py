"""The skills that the robot has."""

from functools import cache
from pathlib import Path

import robot_agent_skills

from robot_agent.library import phrases
from robot_agent.library.retrieval import embedder
from robot_agent.library.sandbox import Program
from robot_agent.library.skill import Skill, parse_skill


@cache
def built_in() -> dict[str, Skill]:
    files = sorted(Path(robot_agent_skills.__file__).with_name("builtin").glob("[!_]*.py"))
    return {file.stem: parse_skill(file.read_text(encoding="utf-8")) for file in files}


class Library:
    def known_goal(self, goal: str, home: phrases.Vocabulary) -> Program | None:
        said = phrases.plain(goal)
        for skill in built_in().values():
            for phrase in skill.phrases:
                if (arguments := phrases.match(phrase, skill.parameters, said, home)) is not None:
                    return self.link(skill, arguments)
        return None

    def nearest(self, goal: str, count: int) -> list[Skill]:
        model = embedder()
        wanted = model.embed(goal)
        return sorted(built_in().values(), key=lambda skill: -model.embed(skill.description) @ wanted)[:count]

    def link(self, skill: Skill, arguments: dict[str, object]) -> Program:
        skills = [skill]
        for caller in skills:
            skills += [s for name in sorted(caller.uses) if (s := built_in().get(name)) and s not in skills]
        return Program(tuple(skills), arguments)
