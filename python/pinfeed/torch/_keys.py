"""A sampler may give a data set any keys. Those that are no indices wait here, and the engine gets a ticket."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

FIRST_TICKET = 2**62


class Keys:
    def __init__(self) -> None:
        self._waiting: dict[int, tuple[int, Any]] = {}
        self._numbers = itertools.count(FIRST_TICKET)

    def for_an_epoch(self) -> "Tickets":
        return Tickets(self._waiting, self._numbers)

    def key_of(self, ticket: int) -> Any:
        return self._waiting.pop(ticket)[1]


class Tickets:
    """One epoch's."""

    def __init__(self, waiting: dict[int, tuple[int, Any]], numbers: Iterator[int]) -> None:
        self._waiting, self._numbers = waiting, numbers

    def as_indices(self, keys: Any) -> NDArray[np.uintp]:
        if getattr(keys, "dtype", None) is np.dtype(np.uintp):
            return np.asarray(keys)
        return np.array(
            [key if type(key) is int and 0 <= key < FIRST_TICKET else self._ticket(key) for key in keys], np.uintp
        )

    def _ticket(self, key: Any) -> int:
        self._waiting[ticket := next(self._numbers)] = id(self), key
        return ticket

    def void(self) -> None:
        """Frees the keys that an abandoned epoch has left waiting."""
        for ticket, (owner, _) in self._waiting.copy().items():
            if owner == id(self):
                self._waiting.pop(ticket, None)
