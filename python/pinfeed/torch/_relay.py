"""Batches that Python has made, on their way through the engine: to be timed, and pinned or copied to a GPU."""

import itertools
import os
import threading
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch

from pinfeed import _native
from pinfeed._arrays import as_array
from pinfeed._collate import Leaf
from pinfeed._lifetime import closed_at_exit
from pinfeed._outputs import TorchOutput
from pinfeed._trees import map_leaves
from pinfeed.torch._queue import Batches, Request


class _Failed:
    """What the iterator raised, its end included. The engine would take that for a bad sample."""

    def __init__(self, error: BaseException) -> None:
        self.error = error


class _InRing:
    """In a tensor's place."""


class Relay:
    """Each of the engine's samples is a whole batch."""

    def __init__(self, device: Any, pins: bool, has_thread: bool) -> None:
        self.settings, self.process = (device, pins, has_thread), os.getpid()
        self._output, self.delivered, self.samples = TorchOutput(device), 0, 0
        self._sources = sources = _Sources(bool(self._output.cuda), torch.cuda.current_device() if pins else None)
        options = {"num_workers": int(has_thread), "prefetch": 2 if has_thread else None}
        self.engine = closed_at_exit(_native.Driven((0, sources.fetch), options, True, False, self._output))

    def batches(self, source: Iterator[Any], batch_size: int | None) -> Iterator[Any]:
        return _Relayed(self, self._sources, source, batch_size)

    def finish(self, batch: Any, columns: list[Any]) -> Any:
        if not self._output.moves:
            return batch
        tensors = map(self._output.only_row, columns)
        return map_leaves(
            lambda leaf: next(tensors) if leaf is _InRing else self._output.placed(leaf), batch, _moves_itself
        )

    def stop(self) -> None:
        """Waits until its thread has left the sources, so that PyTorch may use one again."""
        with self._sources.lock:
            self._sources.live.clear()


class _Sources:
    def __init__(self, has_ring: bool, pins_for: int | None) -> None:
        self.live: dict[int, Iterator[Any]] = {}
        self.lock, self.numbers = threading.Lock(), itertools.count()
        self._has_ring, self._pins_for = has_ring, pins_for

    def fetch(self, number: int) -> tuple[Any, list[Leaf]]:
        try:
            with self.lock:
                batch = next(self.live.get(number, iter(())))
            if self._pins_for is not None:
                with torch.cuda.device(self._pins_for):
                    batch = torch.utils.data._utils.pin_memory.pin_memory(batch)
        except BaseException as error:
            return _Failed(error), []
        leaves: list[Leaf] = []

        def take(leaf: Any) -> Any:
            if not torch.is_tensor(leaf) or not leaf.is_contiguous() or (array := as_array(leaf)) is None:
                return leaf
            leaves.append(array)
            return _InRing

        return map_leaves(take, batch, _moves_itself) if self._has_ring else batch, leaves


class _Relayed:
    def __init__(self, relay: Relay, sources: _Sources, source: Iterator[Any], batch_size: int | None) -> None:
        self._relay, self._live, self._number, self._batch_size = relay, sources.live, next(sources.numbers), batch_size
        self._live[self._number] = source
        self._raw = Batches(relay.engine, itertools.repeat(Request(0, 0, np.array([self._number], np.uintp))))

    def __iter__(self) -> Iterator[Any]:
        return self

    def __next__(self) -> Any:
        columns, ((batch, _),) = next(self._raw)
        if isinstance(batch, _Failed):
            try:
                raise batch.error
            finally:
                # Or the traceback and the error would keep each other, and PyTorch's workers, alive.
                del batch
        batch = self._relay.finish(batch, columns)
        self._relay.delivered += 1
        self._relay.samples += _size(batch) or self._batch_size or 1
        return batch

    def __del__(self) -> None:
        self._live.pop(self._number, None)


def _moves_itself(node: Any) -> bool:
    """As a `PackedSequence` does, which keeps a part on the CPU."""
    return hasattr(node, "to")


def _size(batch: Any) -> int | None:
    """The length of its first tensor."""
    for _ in range(4):
        if not isinstance(batch, (list, tuple, dict)):
            break
        batch = next(iter(batch.values() if isinstance(batch, dict) else batch), None)
    return int(batch.size(0)) if isinstance(batch, torch.Tensor) and batch.ndim and not batch.is_nested else None
