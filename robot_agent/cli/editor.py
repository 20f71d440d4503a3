"""Changing a skill in the user's own editor."""

import os
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Annotated

from robot_agent.errors import InputError
from robot_agent.operations.context import Context
from robot_agent.operations.declaration import SituationFile, about, operation
from robot_agent.operations.skill_files import edit_skill
from robot_agent.operations.skill_names import SkillName
from robot_agent.operations.skills import show_skill
from robot_agent.operations.storing import Stored


@operation("skills edit")
def open_editor(
    context: Context,
    name: SkillName,
    *,
    file: Annotated[Path | None, about("or from this file")] = None,
    situation: SituationFile = None,
) -> Stored:
    """Change a skill in $EDITOR."""
    if file:
        return edit_skill(context, name, file, situation)
    shown = show_skill(context, name)
    file = Path(tempfile.mkdtemp(prefix="robot-agent-"), f"{shown['skill']}.py")
    file.write_text(shown["code"], encoding="utf-8")
    editor = shlex.split(os.environ.get("VISUAL") or os.environ.get("EDITOR") or "nano")
    try:
        if not (editor and shutil.which(editor[0])) or subprocess.call([*editor, file]):
            raise InputError("The editor didn't run to its end. Set EDITOR, or use --file.")
        report = edit_skill(context, name, file, situation)
    except InputError as error:
        raise InputError(f"{error} Your edit is kept in {file}.") from None
    shutil.rmtree(file.parent)
    return report
