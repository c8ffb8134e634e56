"""PyTorch's DataLoader, run by pinfeed as far as that means the same."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import torch
from torch.utils import data

from pinfeed._report import Report
from pinfeed.torch import _accelerate
from pinfeed.torch._plan import explain
from pinfeed.torch._progress import Progress
from pinfeed.torch._running import EpochIterator, Running


class _Options(NamedTuple):
    """Those that PyTorch's lacks."""

    device: Any
    channels_last: bool
    reduced_decode: bool
    cache: int | None
    index_file: str | os.PathLike[str] | None


class DataLoader(data.DataLoader):  # type: ignore[misc]
    """Takes every argument of `torch.utils.data.DataLoader`, and gives its batches, faster. `explain()` says how.

    `device` has batches arrive there, through a pinned ring and a side stream. `channels_last` gives the pictures of a
    `native` loader the strides that convolutions are fastest with. `cache` keeps so many bytes of decoded pictures,
    and `index_file` is one from `pinfeed index`.
    """

    def __init__(
        self,
        dataset: Any,
        batch_size: int | None = 1,
        shuffle: bool | None = None,
        sampler: Iterable[Any] | None = None,
        batch_sampler: Iterable[Any] | None = None,
        num_workers: int = 0,
        collate_fn: Callable[[Any], Any] | None = None,
        pin_memory: bool = False,
        drop_last: bool = False,
        timeout: float = 0,
        worker_init_fn: Callable[[int], None] | None = None,
        multiprocessing_context: Any = None,
        generator: Any = None,
        *,
        device: Any = None,
        channels_last: bool = False,
        reduced_decode: bool = False,
        cache: int | None = None,
        index_file: str | os.PathLike[str] | None = None,
        **others: Any,
    ) -> None:
        batching = (batch_size, shuffle, sampler, batch_sampler, num_workers, collate_fn, pin_memory and device is None)
        super().__init__(
            dataset, *batching, drop_last, timeout, worker_init_fn, multiprocessing_context, generator, **others
        )
        device = None if device is None else torch.device(device)
        self._options, self._running = (
            _Options(device, channels_last, reduced_decode, cache, index_file),
            Running(Progress()),
        )
        # Lightning rebuilds a loader from its attributes. A subclass may use these names for its own ends.
        self.__dict__.update(self._options._asdict() | vars(self))
        _accelerate.follow(self)

    @property
    def native(self) -> bool:
        """Whether the data set and its transform run in Rust, with no Python for a sample."""
        return self._running.planner.plan(self).native is not None

    def explain(self) -> str:
        """Which parts run in Rust, and for each other part why not, and what to change."""
        return _Text(explain(self._running.planner.plan(self), self))

    def __iter__(self) -> Iterator[Any]:
        return EpochIterator(self, self._running)

    def set_epoch(self, epoch: int) -> None:
        """Chooses the next epoch, and tells the sampler. A loader that shuffles by itself needs no such call."""
        self._running.progress.set_epoch(epoch)
        for sampler in {
            id(each): each for each in (self.sampler, self.batch_sampler, getattr(self.batch_sampler, "sampler", None))
        }.values():
            getattr(sampler, "set_epoch", lambda _: None)(epoch)

    def state_dict(self) -> dict[str, Any]:
        """Where the loop is, as plain values."""
        return self._running.progress.state_dict(self)

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Has the next epoch go on from there. Of a data set with indices, no earlier sample is loaded."""
        self._running.progress.load_state_dict(self, state)

    def report(self) -> Report:
        """What the loader has done so far, and where the time went."""
        return self._running.report()

    @property
    def _index_sampler(self) -> Any:
        """PyTorch's iterators take their indices from here."""
        skipping = self._running.skipping
        return super()._index_sampler if skipping is None else skipping

    @property
    def _is_accelerate_prepared(self) -> bool:
        """Accelerate asks this before it rebuilds a loader, and may have been imported after this one was made."""
        _accelerate.follow(self)
        return False

    def _in_place_of(self, other: Any) -> Any:
        """One with our options, and all else from a loader of PyTorch's."""
        ours: Any = object.__new__(DataLoader)
        vars(ours).update(vars(other) | self._options._asdict(), _options=self._options, _running=Running(Progress()))
        ours.pin_memory = other.pin_memory and self._options.device is None
        _accelerate.follow(ours)
        return ours

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_running": Running(self._running.progress)}


class _Text(str):
    """A prompt shows it as `print` would."""

    def __repr__(self) -> str:
        return str(self)
