"""The error that a user can fix."""


class InputError(Exception):
    """Bad input or set-up. The message names the cause and the fix, and is shown with no traceback."""
