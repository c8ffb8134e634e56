"""Ending every loader's threads while the interpreter can still serve them."""

import atexit
import threading
from typing import Protocol, TypeVar
from weakref import WeakSet


class Closable(Protocol):
    def close(self) -> None: ...


C = TypeVar("C", bound=Closable)
_live: WeakSet[Closable] = WeakSet()
exiting = threading.Event()


def closed_at_exit(value: C) -> C:
    _live.add(value)
    return value


@atexit.register
def _close_all() -> None:
    exiting.set()
    for value in list(_live):
        value.close()
