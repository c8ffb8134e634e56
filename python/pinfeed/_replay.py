"""The replay buffer, for reinforcement learning."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pinfeed import _native
from pinfeed._arrays import as_array
from pinfeed._collate import Leaf
from pinfeed._errors import ArgumentError
from pinfeed._lifetime import closed_at_exit
from pinfeed._outputs import output_named
from pinfeed._report import Report
from pinfeed._trees import map_leaves


class ReplayBatch(NamedTuple):
    items: Any
    """In the form of an item, with a tensor for each of its arrays and numbers."""
    keys: Any
    """For `update_priorities`."""
    weights: Any
    """The importance weights, to multiply the losses by."""


class Replay:
    """Keeps the newest `capacity` items, which any threads insert while loaders draw from it.

    With `alpha`, usually 0.6, items are drawn by their priorities. `samples_per_insert` holds back whichever side
    is ahead, the writers after `max_lead` inserts. `compress` keeps large arrays in LZ4.
    """

    def __init__(
        self,
        capacity: int,
        *,
        alpha: float | None = None,
        beta: float = 0.4,
        min_fill: int = 1,
        samples_per_insert: float | None = None,
        max_lead: int = 256,
        compress: bool = False,
        seed: int = 0,
    ) -> None:
        settings = {"capacity": capacity, "alpha": alpha, "beta": beta, "min_fill": min_fill, "max_lead": max_lead}
        settings |= {"samples_per_insert": samples_per_insert, "compress": compress, "seed": seed}
        self._replay = closed_at_exit(_native.Replay(settings))
        self._first: dict[str, Any] = {}

    def insert(self, item: Any, priority: float | None = None) -> int | None:
        """Copies an item of nested arrays and numbers in. Gives its key, or None once the buffer is closed.

        All items have the form, the shapes and the types of the first.
        """
        leaves: list[Leaf] = []
        kinds: list[tuple[Any, ...]] = []

        def number(value: Any) -> int:
            array = as_array(value if hasattr(value, "requires_grad") else np.asarray(value))
            if array is None:
                raise ArgumentError(f"an item holds arrays and numbers, and not {value!r:.60}")
            leaves.append(array)
            kinds.append((array.dtype.name, array.shape))
            return len(leaves) - 1

        ours = (map_leaves(number, item), kinds)
        # `setdefault` is one step, so of several threads one gives the form.
        if ours != (first := self._first.setdefault("form", ours)):
            raise ArgumentError(f"the item is {ours[0]} of {ours[1]}, and the first was {first[0]} of {first[1]}")
        return self._replay.insert(leaves, priority)

    def update_priorities(self, keys: ArrayLike, priorities: ArrayLike) -> int:
        """Gives each key's item its priority, and returns how many keys still had an item."""
        return self._replay.update_priorities(_as_list(keys), _as_list(priorities))

    def set_beta(self, beta: float) -> None:
        """For the batches that are drawn from now on."""
        self._replay.set_beta(beta)

    def loader(
        self,
        batch_size: int,
        *,
        output: Literal["numpy", "torch", "jax"] = "numpy",
        device: Any = None,
        num_workers: int | None = None,
        prefetch: int | None = None,
        timeout: float | None = None,
    ) -> ReplayLoader:
        """Batches drawn with replacement, until the buffer is closed."""
        options = {"batch_size": batch_size, "num_workers": num_workers, "prefetch": prefetch, "timeout": timeout}
        return ReplayLoader(self, options, output, device)

    def close(self) -> None:
        """Wakes all who wait. Inserts give None from now on, and loaders end."""
        self._replay.close()

    def __len__(self) -> int:
        return self._replay.counts()[0]

    @property
    def inserted(self) -> int:
        """How many items there have been, with those that have been pushed out."""
        return self._replay.counts()[1]

    @property
    def sampled(self) -> int:
        """How many samples all loaders have drawn."""
        return self._replay.counts()[2]


class ReplayLoader:
    """What `Replay.loader` gives."""

    def __init__(self, replay: Replay, options: dict[str, Any], output: str, device: Any) -> None:
        self._first, self._output = replay._first, output_named(output, device)
        self._loader = closed_at_exit(_native.ReplayLoader(replay._replay, options, self._output))

    def __iter__(self) -> Iterator[ReplayBatch]:
        feed = closed_at_exit(self._loader.feed())
        while (batch := feed.next()) is not None:
            *leaves, keys, weights = map(self._output.tensor, batch[0])
            yield ReplayBatch(map_leaves(leaves.__getitem__, self._first["form"][0]), keys, weights)

    def report(self) -> Report:
        """What it has done so far, and where the time went."""
        return Report(*self._loader.report())


def _as_list(values: Any) -> list[Any]:
    return list(values.tolist() if hasattr(values, "tolist") else values)
