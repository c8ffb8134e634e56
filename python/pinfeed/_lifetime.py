"""Ending every loader's threads while the interpreter can still serve them."""

import atexit
from typing import Protocol, TypeVar
from weakref import WeakSet


class Closable(Protocol):
    def close(self) -> None: ...


C = TypeVar("C", bound=Closable)
_live: WeakSet[Closable] = WeakSet()


def closed_at_exit(value: C) -> C:
    _live.add(value)
    return value


@atexit.register
def _close_all() -> None:
    for value in list(_live):
        value.close()
