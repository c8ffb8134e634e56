"""A DataLoader on pinfeed's threads: of a data set that Rust knows, or of one that returns `pinfeed.Image`s."""

import functools
import itertools
import sys
import weakref
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from pinfeed import _native
from pinfeed._collate import Leaf, collate, fetcher
from pinfeed._image import Image
from pinfeed._lifetime import closed_at_exit
from pinfeed._outputs import TorchOutput
from pinfeed._report import Report
from pinfeed._trees import map_leaves
from pinfeed.torch._datasets import Field, as_indices
from pinfeed.torch._keys import FIRST_TICKET, Keys, Tickets
from pinfeed.torch._plan import Plan, stacks
from pinfeed.torch._progress import Epoch
from pinfeed.torch._queue import Batches, Request, Started
from pinfeed.torch._samplers import EPOCH_STRIDE, batches_of

# No batch is larger, so each has positions of its own.
BATCH_POSITIONS = 2**28


def settings_of(loader: Any, plan: Plan) -> tuple[Any, ...]:
    """All that a pool is built for. Where any of it changes, there is a new pool."""
    # Where no Python runs, a thread does no harm, and leaves the loop's own free for Ctrl-C.
    workers = max(loader.num_workers, bool(plan.native and plan.native.has_pictures))
    batch_size = getattr(loader.batch_sampler, "batch_size", None)
    options = {"num_workers": workers, "batch_size": batch_size if type(batch_size) is int else 32}
    if is_batched := bool(plan.native and plan.native.rows):
        # Each of the engine's samples is a whole batch.
        options |= {"batch_size": 1, "prefetch": workers + 2 if workers else None}
    options |= {"timeout": loader.timeout or None, "cache": loader.cache, "index_file": loader.index_file}
    return (
        options,
        stacks(loader),
        is_batched,
        bool(plan.native and plan.native.content),
        loader.device if stacks(loader) else None,
    )


class Pool:
    def __init__(self, loader: Any, plan: Plan) -> None:
        self.settings = options, self._stacks, self._is_batched, reads_files, device = settings_of(loader, plan)
        self._output, self._keys = TorchOutput(device), Keys()
        self._counted = Counter[str]()
        self._engine = closed_at_exit(
            _native.Driven(self._origin(loader, plan), options, self._stacks, reads_files, self._output)
        )
        # What has been loaded ahead for the next epoch, under what it was loaded from. A list, so that an epoch
        # that ends can put it here without keeping the pool alive.
        self._ahead: list[tuple[object, Started]] = []

    def batches(self, loader: Any, plan: Plan, epoch: Epoch, seed: int) -> Iterator[Any]:
        content, ahead = plan.native and plan.native.content, self._ahead
        started = next((started for of, started in ahead if of == content), None)
        ahead.clear()
        self._engine.replace(self._origin(loader, plan))

        tickets = self._keys.for_an_epoch()
        as_array = _translator(plan, tickets)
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
        )
        weakref.finalize(raw, tickets.void)
        return map(self._finisher(loader.collate_fn, plan), raw)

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
        return length, fetcher(lambda index: dataset[index if index < FIRST_TICKET else key_of(index)], self._stacks)

    def _finisher(self, collate_fn: Any, plan: Plan) -> Callable[[Any], Any]:
        output, tensor, counted = self._output, self._output.tensor, self._counted

        def only_sample(batch: Any) -> list[Any]:
            counted["batches"] += 1
            counted["samples"] += batch[0][0][2][1]
            return list(map(output.only_row, batch[0]))

        if self._is_batched:
            return only_sample
        if self._stacks and plan.native:
            return lambda batch: list(map(tensor, batch[0]))
        if self._stacks:
            return lambda batch: collate([sample for sample, _ in batch[1]], map(tensor, batch[0]), output)

        def sample_of(sample: Any, columns: list[Any]) -> Any:
            tensors = map(tensor, columns)
            if plan.native:
                return tuple(map(_as_field, plan.native.fields, tensors))
            return map_leaves(lambda leaf: next(tensors) if type(leaf) is Image else leaf, sample)

        return lambda batch: collate_fn(list(itertools.starmap(sample_of, batch[1])))


def _translator(plan: Plan, tickets: Tickets) -> Callable[[Any], NDArray[np.uintp] | list[Leaf]]:
    """From a sampler's batch to the engine's indices."""
    if plan.native is None:
        return tickets.as_indices
    length, rows = len(plan.native.source), plan.native.rows
    if rows is None:
        return functools.partial(_checked, length)
    return lambda indices: rows(_checked(length, indices))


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
