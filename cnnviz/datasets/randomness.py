"""Running someone's data pipeline without disturbing their random numbers."""

import random
from collections.abc import Iterator
from typing import Any, TypeVar

import numpy as np
import torch

T = TypeVar("T")


def _states() -> tuple[Any, ...]:
    return torch.get_rng_state(), np.random.get_state(), random.getstate()


def _restore(states: tuple[Any, ...]) -> None:
    torch.set_rng_state(states[0])
    np.random.set_state(states[1])
    random.setstate(states[2])


def with_own_randomness(items: Iterator[T]) -> Iterator[T]:
    """Shuffles and random transforms draw on a copy of the global generators."""
    own = _states()
    while True:
        theirs = _states()
        _restore(own)
        try:
            item, own = next(items), _states()
        except StopIteration:
            return
        finally:
            _restore(theirs)
        yield item
