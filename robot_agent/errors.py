"""The errors that a user, or the planner, can fix."""


class InputError(Exception):
    """Bad input or set-up. The message names the cause and the fix, and is shown with no traceback."""


class SkillError(Exception):
    """A skill is malformed, or failed while running. The message is for the owner and the planner."""

    traceback = ""  # the lines that were running, if the skill's own code raised it
    functions: tuple[str, ...] = ()  # that those lines are in, the outermost first
