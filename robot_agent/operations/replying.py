"""What a running skill sends the owner or asks of them, and what skills have remembered."""

from typing import Annotated

from robot_agent.errors import InputError
from robot_agent.operations.context import Context
from robot_agent.operations.declaration import Download, Goal, NotFoundError, Number, Shown, about, operation
from robot_agent.reports import Answer, done
from robot_agent.store import notes, photos


class Notes(Answer):
    """Each with its key, and its value as Python writes it."""

    notes: list[dict[str, str]]


@operation("answer", route="POST /answer", on_robot=True, urgent=True)
def answer_question(
    context: Context,
    text: Annotated[Goal, about("one of the options, if there are any")],
    *,
    question: Annotated[Number | None, about("its number in the status; by default the open one"), Shown("N")] = None,
) -> Answer:
    """Answer the question that the served robot's skill is waiting on."""
    context.service.answer(text, question)
    return done("Answered.")


@operation(route="GET /photos/{number}")
def sent_photo(context: Context, number: Number) -> Download:
    """A photo that a skill has sent."""
    if not (path := photos.path_of(context.database.folder, number)).is_file():
        raise NotFoundError(f"There is no photo {number}. Only the last {photos.MAX_PHOTOS} are kept.")
    return Download(path.read_bytes(), "image/jpeg")


@operation("notes", "notes list", route="GET /notes")
def list_notes(context: Context) -> Notes:
    """List what skills have remembered."""
    rows = [{"key": key, "value": value} for key, value in notes.load(context.database).items()]
    return {"status": "done", "notes": rows, "message": "" if rows else "Nothing is remembered."}


@operation("notes forget", route="POST /notes/forget")
def forget_note(context: Context, key: str) -> Answer:
    """Forget one thing that a skill has remembered."""
    if key not in notes.load(context.database):
        raise InputError(f"Nothing is remembered as {key[:100]!r}. See `robot-agent notes`.")
    notes.put(context.database, key, None)
    return done(f"Forgot {key}.")
