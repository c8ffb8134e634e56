"""Keeping the engine's queue full of the batches that are asked for."""

import itertools
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pinfeed import _native
from pinfeed._collate import Leaf
from pinfeed._lifetime import closed_at_exit


class Request(NamedTuple):
    epoch: int
    position: int
    """Of its first sample. It keys the samples' generators."""
    indices: NDArray[np.uintp] | list[Leaf]
    """Or the leaves of its only sample."""


@dataclass
class Started:
    """A queue, and the batches of a later epoch that are in it."""

    queue: _native.Queue
    requests: list[Request] = field(default_factory=list)
    depth: int = 0
    since: float = 0.0
    """None of them was read before this."""

    def serves(self, requests: list[Request]) -> bool:
        pairs = zip(self.requests, requests, strict=False)
        return len(self.requests) == len(requests) and all(
            a[:2] == b[:2] and np.array_equal(np.asarray(a[2]), np.asarray(b[2])) for a, b in pairs
        )


class Batches:
    """One epoch's raw batches. It runs on into those that are `foreseen`, and at its end gives them to `leave`."""

    def __init__(
        self,
        engine: _native.Driven,
        requests: Iterator[Request],
        started: Started | None = None,
        foreseen: Iterator[Request] | None = None,
        leave: Callable[[Started], None] = lambda _: None,
        is_lazy: bool = False,
    ) -> None:
        """If it `is_lazy`, it takes no request before its batch is asked for."""
        self._is_lazy = is_lazy
        self._failure: Exception | None = None
        first = list(itertools.islice(requests, len(started.requests))) if started else []
        if started and started.serves(first):
            self._waiting, self._requests = len(first), requests
        else:
            started = Started(closed_at_exit(engine.queue()))
            self._waiting, self._requests = 0, itertools.chain(first, requests)
        self._next = Started(started.queue, [], started.depth)
        self._foreseen, self._leave = foreseen or iter(()), leave
        self._feed = closed_at_exit(started.queue.feed())

    def __iter__(self) -> "Batches":
        return self

    def __next__(self) -> Any:
        if not self._waiting:
            self._fill(least=1)
        if not self._waiting:
            failure, self._failure = self._failure, None
            raise failure or StopIteration
        try:
            batch = self._feed.next()
        except BaseException as error:
            # As in PyTorch, a bad batch does not end the epoch. What a signal's handler raises loses none.
            if hasattr(error, "sample_index"):
                self._waiting, self._feed = self._waiting - 1, closed_at_exit(self._next.queue.feed())
            raise
        self._waiting -= 1
        self._fill()
        if not self._waiting and self._next.requests:
            self._feed.close()
            self._leave(self._next)
            self._foreseen, self._next = iter(()), Started(self._next.queue)
        return batch

    @property
    def is_loading(self) -> bool:
        return self._waiting > 0 or self._is_lazy

    def _fill(self, least: int = 0) -> None:
        later = self._next
        while self._waiting + len(later.requests) < max(0 if self._is_lazy else later.depth, least):
            try:
                request = next(self._requests, None)
            except Exception as failure:
                # The batches before it come first.
                request, self._failure, self._foreseen = None, failure, iter(())
            if request is not None:
                later.depth = later.queue.push(*request)
                self._waiting += 1
            elif later.depth and (request := next(self._foreseen, None)) is not None:
                later.since = later.since if later.requests else time.time()
                later.depth = later.queue.push(*request)
                later.requests.append(request)
            else:
                return
