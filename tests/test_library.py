import os
import sqlite3
import subprocess
import sys

import pytest
from helpers import COMMAND, cli

from robot_agent.errors import InputError
from robot_agent.library.library import Library
from robot_agent.library.phrases import Vocabulary
from robot_agent.library.sandbox import Sandbox, advance
from robot_agent.operations import skill_files, skills
from robot_agent.store.database import Database
from robot_agent.store.schema import MIGRATIONS

STEP = "def deep(name: RoomName) -> None:\n    edges(name)\n    clean(name)\n"
ROUTINE = 'def weekly() -> None:\n    """Weekly.\n\n    Phrases:\n        big clean\n    """\n    deep("den")\n'


@pytest.fixture
def bring(context, situation, tmp_path):
    def bring(source, encoding="utf-8"):
        (tmp_path / "mine.py").write_bytes(source.encode(encoding))
        return skill_files.import_skills(context, tmp_path / "mine.py", situation=situation)

    bring(STEP + ROUTINE)
    return bring


def test_one_core_is_enough_to_rehearse_beside_a_job(context, bring):
    program, cores, sandbox = (
        context.library.link(context.library.get("weekly"), {}),
        os.sched_getaffinity(0),
        Sandbox(),
    )
    os.sched_setaffinity(0, {min(cores)})
    try:
        runs = [sandbox.run(program) for _ in range(3)]
        assert [advance(run, None)[0].name for run in runs] == ["edges"] * 3
    finally:
        os.sched_setaffinity(0, cores)
        sandbox.close()


def test_an_edit_rechecks_callers_and_voids_their_evidence(context, bring):
    context.library.add_evidence(context.library.link(context.library.get("weekly"), {}), "run", 3)
    before = skills.show_skill(context, "big clean")
    assert bring(STEP.replace("edges", "go"))["rechecked"] == ["weekly"]
    after = skills.show_skill(context, "weekly")
    assert {row["kind"] for row in before["evidence"]} == {"rehearsal", "run"} and before["hash"] != after["hash"]
    assert [row["kind"] for row in after["evidence"]] == ["rehearsal"]


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("def deep(name: RoomName, passes: int) -> None:\n    clean(name, passes)", "break weekly"),
        ("def fine() -> None:\n    dock()\ndef late() -> None:\n    say(str(1 / (hour() - 23)))", "23:30"),
        ("def clean_home() -> None:\n    dock()", "built in"),
        ("def clean() -> None:\n    dock()", "taken"),
        ("dock()", "plain function"),
        ("", "no function"),
    ],
)
def test_a_bad_file_changes_nothing(context, bring, source, cause):
    with pytest.raises(InputError, match=cause):
        bring(source)
    assert len(context.library.database.read("SELECT * FROM skill_versions")) == 2


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_from_windows(context, bring, encoding):
    bring("from robot_agent_skills.api import say\r\ndef hi():\r\n\tsay('Grüß dich')\r\n", encoding)
    assert skills.rehearse(context, "hi", situation=None)["events"] == [{"do": "say", "text": "Grüß dich"}]


def test_remove_and_roll_back(context, bring, situation):
    with pytest.raises(InputError, match="called by weekly"):
        skills.remove_skill(context, "deep")
    bring(ROUTINE.replace("den", "kitchen"))
    skills.remove_skill(context, "weekly")
    assert context.library.known_goal("big clean", Vocabulary()) is None
    skills.roll_skill_back(context, "weekly", None, situation=situation)
    assert "kitchen" in context.library.get("weekly").source
    skills.roll_skill_back(context, "weekly", 1, situation=situation)
    assert (
        context.library.get("weekly").source == ROUTINE
        and len(skills.skill_history(context, "weekly")["versions"]) == 5
    )


def test_export_import_and_the_editor(context, bring, tmp_path):
    other = ["--state", tmp_path / "other"]
    assert cli("skills", "export", "weekly", "--out", tmp_path / "x.py", "--state", context.state)[0] == 0
    assert cli("skills", "import", tmp_path / "x.py", *other)[1]["stored"] == ["weekly", "deep"]
    assert cli("skills", "edit", "deep", *other, env={"VISUAL": "sed -i s/edges/go/"})[1]["rechecked"] == ["weekly"]
    status, report = cli("skills", "edit", "deep", *other, env={"VISUAL": "sed -i s/go/fly/", "TMPDIR": str(tmp_path)})
    assert status == 2 and "fly(name)" in next(tmp_path.glob("robot-agent-*/deep.py")).read_text()
    assert "is kept in" in report["message"]
    assert cli("rehearse", "big clean", *other)[1]["events"][0]["do"] == "go"


def test_an_export_keeps_its_letters_in_any_locale(context, bring):
    bring('def greet() -> None:\n    say("Grüß dich")\n')
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    code = subprocess.check_output([*COMMAND, "skills", "export", "greet", "--state", context.state], env=ascii_only)
    assert 'say("Grüß dich")' in code.decode()


WRITER = """
import sys
from pathlib import Path
from robot_agent.library.library import Library
from robot_agent.library.skill import parse_skill
from robot_agent.store.database import Database
library = Library(Database(Path(sys.argv[1])))
for k in range(100000):
    with library.database.writing():
        for half in "ab":
            name = f"s{sys.argv[2]}_{k}{half}"
            library.put(name, parse_skill(f"def {name}():\\n    dock()"), "", "")
    print(name, flush=True)
"""


@pytest.mark.slow
def test_writers_share_a_folder_and_kill_9_loses_nothing_stored(tmp_path):
    stored = []
    for pair in ("12", "34"):
        writers = [subprocess.Popen([sys.executable, "-c", WRITER, tmp_path, k], stdout=subprocess.PIPE) for k in pair]
        for writer in writers:
            stored += [writer.stdout.readline().decode().strip() for _ in range(10)]
            writer.kill()
            stored += writer.communicate()[0].decode().split()
    library = Library(Database(tmp_path))
    index = library.index()
    assert all(name in index for name in stored) and library.database.read("PRAGMA integrity_check") == [("ok",)]
    assert all(f"{name[:-1]}b" in index for name in index if name.endswith("a"))


def test_a_store_from_before_skills_keeps_its_rows(tmp_path):
    with sqlite3.connect(tmp_path / "state.db") as db:
        db.executescript(
            ";".join([*MIGRATIONS[0], "PRAGMA user_version = 1", "INSERT INTO room_names VALUES (1, 1, 'den')"])
        )
    database = Database(tmp_path)
    assert database.read("SELECT name FROM room_names") == [("den",)] and Library(database).history("x") == []


def test_markup_and_escapes_print_as_text(context, bring):
    bring('def odd() -> None:\n    """[bold]x[/oops] \\x1b[2J"""\n    dock()')
    shown = subprocess.check_output([*COMMAND, "skills", "--state", context.state], text=True)
    assert "[bold]x[/oops]" in shown and "\x1b" not in shown


def test_a_removed_skill_frees_its_name_for_a_built_in_phrase(context, bring):
    bring('def hoover():\n    say("hello")\n')
    skills.remove_skill(context, "hoover")
    assert context.library.known_goal("hoover", Vocabulary()).name == "clean_home"


def test_a_skill_follows_a_room_that_is_renamed(studio, tmp_path):
    source = 'def wash():\n    """The bathroom."""\n    say("é"); clean("Bathroom")  # bathroom\n'
    (tmp_path / "mine.py").write_text(source, encoding="utf-8")
    assert cli("skills", "import", tmp_path / "mine.py", "--state", studio)[0] == 0
    assert cli("rooms", "name", "bathroom", "Jo's loo", "--state", studio)[0] == 0
    assert cli("rehearse", "wash", "--state", studio)[1]["events"][1]["target"] == "Jo's loo"
    assert "The bathroom." in cli("skills", "show", "wash", "--state", studio)[1]["code"]


def test_a_skill_with_no_phrases_is_known_by_its_name_in_words(context, bring):
    bring("def first_drive() -> None:\n    dock()\n" + ROUTINE.replace("weekly", "the_lot"))
    assert context.library.known_goal("First drive", Vocabulary()).name == "first_drive"
    assert context.library.known_goal("the lot", Vocabulary()) is None
