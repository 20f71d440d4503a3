"""The tutorials run as they are written, the references match the code, and the links lead somewhere."""

import contextlib
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import robot_agent_skills.api

from robot_agent.primitives.registry import api_source

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
# A plug-in goes into the test's own folder, and no registry is asked.
PIP = 'pip() { command pip "$@" --quiet --no-index --no-build-isolation --target "$PYTHONPATH"; }\n'


@pytest.mark.parametrize(
    ("name", "printed"),
    [
        ("first-skill", "The bathroom has 4 square metres"),
        ("first-test", "1 passed"),
        ("first-robot", "metres of free floor ahead"),
        ("first-plugin", "twirl for 3 s, then"),
    ],
)
def test_a_tutorial_works(name, printed, tmp_path):
    page = (DOCS / "tutorials" / f"{name}.md").read_text()
    for file, content in re.findall(r"Save this as `(.*?)`:\n\n```\w+\n(.*?)```", page, re.DOTALL):
        (tmp_path / file).parent.mkdir(exist_ok=True)
        (tmp_path / file).write_text(content)
    script = PIP + "".join(re.findall(r"```sh\n(.*?)```", page, re.DOTALL))
    paths = {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}", "PYTHONPATH": str(tmp_path / "site")}
    options = {"cwd": tmp_path, "env": os.environ | paths, "start_new_session": True}
    with (log := tmp_path / "log").open("w") as out:
        shell = subprocess.Popen(["bash", "-ec", script], stdout=out, stderr=out, **options)
    try:
        assert shell.wait(300) == 0 and printed in log.read_text(), log.read_text()
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(shell.pid, signal.SIGTERM)


def test_the_importable_api_and_the_references_are_in_step_with_the_declarations():
    assert Path(robot_agent_skills.api.__file__).read_text().endswith(api_source()), "Run scripts/write-api."
    assert api_source() in (DOCS / "primitives.md").read_text(), "Run scripts/write-api."
    for page in ("commands", "routes"):
        made = subprocess.check_output([sys.executable, ROOT / "scripts/reference.py", page], text=True)
        assert made == (DOCS / f"{page}.md").read_text(), "Run scripts/write-api."


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def test_each_link_has_its_file_and_heading():
    broken = []
    for page in (*ROOT.glob("*.md"), *DOCS.rglob("*.md")):
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose(page)):
            target = page.parent / file if file else page
            headings = re.findall(r"^#+ (.*)", prose(target), re.MULTILINE) if anchor and target.exists() else []
            anchors = [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
            if not target.exists() or (anchor and anchor not in anchors):
                broken.append(f"{page.name}: {file}#{anchor}")
    assert broken == []
