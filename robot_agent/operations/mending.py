"""Skills that have crashed."""

from robot_agent.errors import InputError
from robot_agent.learning import mending
from robot_agent.learning.rehearsals import stored_rehearsal
from robot_agent.library import crashes
from robot_agent.library.crashes import Crash
from robot_agent.operations.context import Context
from robot_agent.operations.declaration import operation
from robot_agent.operations.skill_names import SkillName, taught_name
from robot_agent.operations.storing import twin_of
from robot_agent.reports import Answer, Repair, done


@operation("skills repair", route="POST /skills/{name}/repair", plans=True, cancellable=True)
def repair_skill(context: Context, name: SkillName) -> Repair:
    """Have a named model mend a skill that has crashed. The repair waits for your yes."""
    crash, rehearsal = _open_crashes(context, name)[-1], stored_rehearsal(context.library)
    return mending.repair(crash, context.library, rehearsal, context.settings, context.owner, twin_of(context))


@operation("skills release", route="POST /skills/{name}/release")
def release_skill(context: Context, name: SkillName) -> Answer:
    """Let a skill that has crashed run again as it is."""
    for crash in (found := _open_crashes(context, name)):
        crashes.save(context.database, crash.model_copy(update={"released": True}))
    return done(f"{found[-1].culprit} will run again, until its next crash.")


def _open_crashes(context: Context, name: str) -> list[Crash]:
    if found := mending.open_crashes(context.library, name := taught_name(context, name)):
        return found
    raise InputError(f"{name} has not crashed since it was last changed.")
