"""Skills as Python files: import, export and edit."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from robot_agent.errors import InputError, SkillError
from robot_agent.files import read_bytes
from robot_agent.library.skill import Skill, parse_skills
from robot_agent.operations.context import Context
from robot_agent.operations.declaration import Shown, SituationFile, about, operation
from robot_agent.operations.skill_names import program_named, stored_skill, taught_name
from robot_agent.operations.storing import Stored, store_skills
from robot_agent.reports import SkillReport

MAX_FILE_BYTES = 1_000_000
EXPORT_HEADER = "# robot_agent skills, format 1\nfrom robot_agent_skills.api import *\n"


def edit_skill(context: Context, name: str, file: Path, situation: Path | None = None) -> Stored:
    name = taught_name(context, name)
    skills = read_skills(file)
    if name not in (skill.name for skill in skills):
        raise InputError(f"{file} must define {name}. To add a skill of another name, use `skills import`.")
    return store_skills(context, skills, context.library.history(name)[-1].goal, "the owner", situation)


@operation("skills import", route="POST /skill-file", upload="file")
def import_skills(context: Context, file: Path, *, situation: SituationFile = None) -> Stored:
    """Check and store a Python file's skills."""
    skills, exported = read_skills(file), EXPORT_HEADER.split("\n")[0].encode() in read_bytes(file, MAX_FILE_BYTES)
    return store_skills(context, skills, "", f"the file {file.name}", situation, exported)


@operation("skills export", route="GET /skill-file")
def export_skills(
    context: Context,
    names: Annotated[Sequence[str], about("by default all that were taught"), Shown("skills")] = (),
    *,
    out: Annotated[Path | None, about("by default standard output"), Shown("FILE.py")] = None,
) -> SkillReport:
    """Write skills as one Python file, with those that they call."""
    wanted = [skill.name for name in names for skill in program_named(context, name).skills] or list(
        context.library.index()
    )[::-1]
    taught = [name for name in dict.fromkeys(wanted) if context.library.history(name)]
    if not taught:
        raise InputError("There are no taught skills to export. The built-in ones come with every install.")
    code = "\n\n".join([EXPORT_HEADER, *(stored_skill(context, name).source for name in taught)])
    if out is None:
        return {"status": "done", "code": code}
    out.write_text(code, encoding="utf-8")
    return {"status": "done", "message": f"Wrote {', '.join(taught)} to {out}."}


def read_skills(file: Path) -> list[Skill]:
    data = read_bytes(file, MAX_FILE_BYTES)
    try:
        skills = parse_skills(data.decode(json.detect_encoding(data)), MAX_FILE_BYTES)
    except UnicodeDecodeError:
        raise InputError(f"{file} is not UTF-8 text. Save it as UTF-8.") from None
    except SkillError as error:
        raise InputError(f"{file}: {error}") from None
    if not skills:
        raise InputError(f"{file} defines no function, so it holds no skill.")
    return skills
