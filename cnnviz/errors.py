"""The errors that people are shown."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


class CnnvizError(Exception):
    """Something a user can put right. The text is shown as it is, with no traceback."""


class Question(CnnvizError):
    """Something would be lost. If the user agrees, ask again and say so."""


def is_out_of_memory(error: BaseException) -> bool:
    """On a CPU, PyTorch says so only in words."""
    words = ("out of memory", "can't allocate memory", "not enough memory")
    return isinstance(error, MemoryError) or any(each in str(error) for each in words)


def first_problem(error: "ValidationError") -> str:
    """A failed check of a file or a message, as one line."""
    problem = error.errors()[0]
    return ": ".join(filter(None, [".".join(map(str, problem["loc"])), problem["msg"]]))
