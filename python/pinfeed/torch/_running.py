"""Running a DataLoader's epochs, on whichever workers its plan names."""

from __future__ import annotations

import itertools
import os
import warnings
from collections.abc import Iterator
from typing import Any

import torch
from torch.utils import data

from pinfeed._errors import FallbackWarning
from pinfeed._report import Report
from pinfeed.torch._plan import Plan, Planner, stacks
from pinfeed.torch._pool import Pool
from pinfeed.torch._progress import Epoch, Progress
from pinfeed.torch._relay import Relay
from pinfeed.torch._samplers import plain_sampler


class _Skipping:
    """A sampler, less the first `count` batches of a resumed epoch. Persistent workers keep it for later ones."""

    def __init__(self, sampler: Any, count: int) -> None:
        self.sampler, self.count = sampler, count

    def __iter__(self) -> Iterator[Any]:
        return itertools.islice(self.sampler, self.count, None)

    def __len__(self) -> int:
        return len(self.sampler)


class Running:
    """All that changes as a loader runs. Lightning would repeat on its copies any assignment after `__init__`."""

    def __init__(self, progress: Progress) -> None:
        self.progress, self.planner = progress, Planner()
        self.skipping: _Skipping | None = None
        self._pool: Pool | None = None
        self._relay: Relay | None = None
        self._has_warned = False

    def start(self, loader: Any, plan: Plan, epoch: Epoch) -> Iterator[Any]:
        if plan.is_pytorchs:
            self._pool = None
            has_thread = (
                loader.num_workers > 0 and loader._options.device is not None and loader._options.device.type != "cpu"
            )
            relay = self._relay_for(loader._options.device, False, has_thread)
            if loader.persistent_workers:
                relay.stop()
            return relay.batches(self._pytorchs(loader, epoch), loader.batch_size)

        seed = self.progress.draw_seed(loader, for_sampler=type(plain_sampler(loader)) is data.RandomSampler)
        if self._pool is None or not self._pool.serves(loader, plan):
            self._pool = Pool(loader, plan)
        batches = self._pool.batches(loader, plan, epoch, seed)
        device, pins = (
            None if stacks(loader) else loader._options.device,
            loader.pin_memory and torch.cuda.is_available(),
        )
        if not pins and (device is None or device.type == "cpu"):
            return batches
        return self._relay_for(device, pins, has_thread=loader.num_workers > 0).batches(batches, loader.batch_size)

    def _relay_for(self, device: Any, pins: bool, has_thread: bool) -> Relay:
        if self._relay is None or (self._relay.settings, self._relay.process) != (
            (device, pins, has_thread),
            os.getpid(),
        ):
            self._relay = Relay(device, pins, has_thread)
        return self._relay

    def _pytorchs(self, loader: Any, epoch: Epoch) -> Iterator[Any]:
        if not epoch.batches:
            return _iter_of_pytorch(loader)
        if isinstance(loader.dataset, data.IterableDataset):
            return itertools.islice(_iter_of_pytorch(loader), epoch.batches, None)
        skipping = self.skipping = _Skipping(loader._index_sampler, epoch.batches)
        try:
            loader._iterator = None
            return _iter_of_pytorch(loader)
        finally:
            self.skipping, skipping.count = None, 0

    def warn_once(self, plan: Plan) -> None:
        if not self._has_warned:
            self._has_warned = True
            warnings.warn(
                f"this DataLoader runs as PyTorch's does, because {plan.why_not}", FallbackWarning, stacklevel=4
            )

    def report(self) -> Report:
        if self._pool is not None:
            return self._pool.report()
        relay = self._relay or Relay(None, False, False)
        advice = "PyTorch's workers are too slow: add more, or see `explain()` for what would run in Rust"
        return Report(*relay.engine.report((relay.delivered, relay.samples, advice)))


def _iter_of_pytorch(loader: Any) -> Iterator[Any]:
    batches: Iterator[Any] = data.DataLoader.__iter__(loader)
    return batches


class EpochIterator:
    """Begins at its first batch, as Lightning makes one before it sets the epoch. PyTorch's workers begin at once."""

    def __init__(self, loader: Any, running: Running) -> None:
        self._loader, self._running, self._plan = loader, running, running.planner.plan(loader)
        self._begun: tuple[Epoch, Iterator[Any]] | None = None
        if self._plan.is_pytorchs:
            running.warn_once(self._plan)
            if running.progress.resumed is None:
                with running.progress.beginning(loader) as epoch:
                    self._begun = epoch, running.start(loader, self._plan, epoch)

    def __iter__(self) -> EpochIterator:
        return self

    def __len__(self) -> int:
        return len(self._loader)

    def __next__(self) -> Any:
        if self._begun is None:
            with self._running.progress.beginning(self._loader) as epoch:
                self._begun = epoch, self._running.start(self._loader, self._plan, epoch)
                # In here, since a sampler draws only as its first index is asked for.
                return next(self)
        epoch, batches = self._begun
        try:
            batch = next(batches)
        except StopIteration:
            epoch.length = epoch.batches
            raise
        except Exception:
            epoch.batches += 1
            raise
        epoch.batches += 1
        return batch
