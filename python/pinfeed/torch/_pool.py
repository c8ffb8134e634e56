"""A DataLoader on pinfeed's threads: of a data set that Rust knows, or of one that returns `pinfeed.Image`s."""

import functools
import itertools
import sys
import weakref
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from pinfeed import _native
from pinfeed._collate import DESCRIPTIONS, Leaf, add_leaves, collate, fetcher
from pinfeed._lifetime import closed_at_exit
from pinfeed._outputs import TorchOutput
from pinfeed._report import Report
from pinfeed._trees import map_leaves
from pinfeed.torch._datasets import Field, as_indices
from pinfeed.torch._keys import FIRST_TICKET, Keys, Tickets
from pinfeed.torch._plan import Plan, stacks
from pinfeed.torch._progress import Epoch
from pinfeed.torch._queue import Batches, Request, Started
from pinfeed.torch._samplers import EPOCH_STRIDE, batches_of, plain_sampler

# No batch is larger, so each has positions of its own.
BATCH_POSITIONS = 2**28
# How far the times of files may lag, in seconds.
CLOCK_TICK = 0.02


def settings_of(loader: Any, plan: Plan) -> tuple[Any, ...]:
    """All that a pool is built for. Where any of it changes, there is a new pool."""
    # Where no Python runs, a thread does no harm, and leaves the loop's own free for Ctrl-C.
    workers = max(loader.num_workers, bool(plan.native and plan.native.has_pictures))
    batch_size = getattr(loader.batch_sampler, "batch_size", None)
    options = {"num_workers": workers, "batch_size": batch_size if type(batch_size) is int else 32}
    if is_batched := bool(plan.native and plan.native.rows):
        # Each of the engine's samples is a whole batch.
        options |= {"batch_size": 1, "prefetch": workers + 2 if workers else None}
    options |= {"reduced_decode": loader._options.reduced_decode}
    options |= {
        "timeout": loader.timeout or None,
        "cache": loader._options.cache,
        "index_file": loader._options.index_file,
    }
    return (
        options,
        stacks(loader),
        is_batched,
        bool(plan.native and plan.native.content),
        plan.native is None,
        loader._options.device if stacks(loader) else None,
    )


class Pool:
    def __init__(self, loader: Any, plan: Plan) -> None:
        self.settings = options, self._stacks, self._is_batched, reads_files, _, device = settings_of(loader, plan)
        self._output, self._keys = TorchOutput(device), Keys()
        self._counted = Counter[str]()
        self._fetch: Callable[[int], Any] | None = None
        self._live: weakref.WeakKeyDictionary[Batches, object] = weakref.WeakKeyDictionary()
        self._engine = closed_at_exit(
            _native.Driven(self._origin(loader, plan), options, self._stacks, reads_files, self._output)
        )
        # What has been loaded ahead for the next epoch, under what it was loaded from. A list, so that an epoch
        # that ends can put it here without keeping the pool alive.
        self._ahead: list[tuple[object, Started]] = []

    def serves(self, loader: Any, plan: Plan) -> bool:
        """An epoch that is still loading keeps the data set as it was."""
        content = plan.native and (plan.native.content or object())
        is_needed = any(batches.is_loading and of != content for batches, of in self._live.items())
        return self.settings == settings_of(loader, plan) and not is_needed

    def batches(self, loader: Any, plan: Plan, epoch: Epoch, seed: int) -> Iterator[Any]:
        content, ahead = plan.native and plan.native.content, self._ahead
        started = next((started for of, started in ahead if of == content and _is_fresh(started, plan)), None)
        ahead.clear()
        self._engine.replace(self._origin(loader, plan))

        tickets = self._keys.for_an_epoch()
        as_array = _translator(loader.dataset, plan, tickets)
        # Ranks often share a seed, and should not share their crops.
        rank = (
            torch.distributed.get_rank()
            if torch.distributed.is_available() and torch.distributed.is_initialized()
            else 0
        )
        start = (seed + rank * EPOCH_STRIDE) % 2**62

        def requests(number: int, skipped: int, is_foreseen: bool) -> Iterator[Request]:
            batches = enumerate(batches_of(loader, seed, number, is_foreseen=is_foreseen))
            for place, indices in itertools.islice(batches, skipped, None):
                yield Request(number, start + place * BATCH_POSITIONS, as_array(indices))

        foreseen = requests(epoch.number + 1, 0, True) if content else None
        raw = Batches(
            self._engine,
            requests(epoch.number, epoch.batches, False),
            started,
            foreseen,
            lambda left: ahead.append((content, left)),
            is_lazy=loader.num_workers == 0 and plain_sampler(loader) is None,
        )
        self._live[raw] = plan.native and (content or object())
        weakref.finalize(raw, tickets.void)
        return map(functools.partial(self._finish, loader.collate_fn, plan), raw)

    def report(self) -> Report:
        return Report(
            *self._engine.report(
                (self._counted["batches"], self._counted["samples"], None) if self._is_batched else None
            )
        )

    def _origin(self, loader: Any, plan: Plan) -> Any:
        if plan.native:
            return plan.native.source
        dataset, key_of = loader.dataset, self._keys.key_of
        length = len(dataset) if hasattr(dataset, "__len__") else 0
        # Python's collector cannot see what Rust holds, and the data set may lead back to the loader.
        if self._fetch is None:
            self._fetch = fetcher(lambda index: dataset[index if index < FIRST_TICKET else key_of(index)], self._stacks)
        return length, weakref.proxy(self._fetch)

    def _finish(self, collate_fn: Any, plan: Plan, batch: Any) -> Any:
        (columns, kept), tensor = batch, self._output.tensor
        if self._is_batched:
            self._counted["batches"] += 1
            self._counted["samples"] += columns[0][2][1]
            return list(map(self._output.only_row, columns))
        if self._stacks and plan.native:
            return list(map(tensor, columns))
        if self._stacks:
            return collate([sample for sample, _ in kept], map(tensor, columns), self._output)

        def sample_of(sample: Any, own: list[Any]) -> Any:
            tensors = map(tensor, own)
            if plan.native:
                return tuple(map(_as_field, plan.native.fields, tensors))
            return map_leaves(lambda leaf: next(tensors) if isinstance(leaf, DESCRIPTIONS) else leaf, sample)

        return collate_fn(list(itertools.starmap(sample_of, kept)))


def _is_fresh(started: Started, plan: Plan) -> bool:
    """Whether no file has been written since it was loaded ahead."""
    names = (
        plan.native and plan.native.source.name(index)
        for _, _, batch in started.requests
        for index in np.asarray(batch).tolist()
    )
    try:
        return all(Path(name or "").stat().st_ctime < started.since - CLOCK_TICK for name in names)
    except OSError:
        return False


def _translator(dataset: Any, plan: Plan, tickets: Tickets) -> Callable[[Any], NDArray[np.uintp] | list[Leaf]]:
    """From a sampler's batch to the engine's indices."""
    if plan.native is None:
        return tickets.as_indices
    length, rows = len(plan.native.source), plan.native.rows
    if rows is None:
        return functools.partial(_checked, length)

    def leaves_of(keys: Any) -> list[Leaf]:
        try:
            return rows(_checked(length, keys))
        except (TypeError, ValueError):
            # Tensors also take slices, lists and masks.
            return add_leaves(torch.utils.data.default_collate([dataset[key] for key in keys]), [])

    return leaves_of


def _checked(length: int, indices: Any) -> NDArray[np.uintp]:
    array = indices if getattr(indices, "dtype", None) is np.dtype(np.uintp) else as_indices(indices, length)
    if array is not indices and array.size and array.max() >= length:
        raise IndexError(f"the sampler gave the indices {indices!r:.60} for a data set of {length} samples")
    return array


def _as_field(field: Field, tensor: Any) -> Any:
    return (
        int(tensor)
        if field == "int"
        else sys.modules["torchvision"].tv_tensors.Image(tensor)
        if field == "tv image"
        else tensor
    )
