"""The one error that people are shown."""

from pydantic import ValidationError


class CnnvizError(Exception):
    """Something a user can put right. The text is shown as it is, with no traceback."""


def first_problem(error: ValidationError) -> str:
    """A failed check of a file or a message, as one line."""
    problem = error.errors()[0]
    return ": ".join(filter(None, [".".join(map(str, problem["loc"])), problem["msg"]]))
