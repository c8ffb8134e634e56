"""The orders in which a `Loader` visits its samples."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from pinfeed import _native
from pinfeed._datasets import class_numbers


class Order:
    """Which sample stands at each position of an epoch. It is a function of the seed and the epoch alone."""

    def __init__(self, order: _native.Order) -> None:
        """Use one of the static methods."""
        self._order = order

    @staticmethod
    def sequential() -> Order:
        """Each sample once, from first to last."""
        return Order(_native.Order.sequential())

    @staticmethod
    def shuffled() -> Order:
        """Each sample once, in a new order each epoch."""
        return Order(_native.Order.shuffled())

    @staticmethod
    def random(count: int) -> Order:
        """`count` even draws with replacement."""
        return Order(_native.Order.random(count))

    @staticmethod
    def weighted(weights: ArrayLike, count: int, *, replacement: bool = True) -> Order:
        """`count` draws in proportion to `weights`."""
        return Order(_native.Order.weighted(np.asarray(weights).tolist(), count, replacement))

    @staticmethod
    def class_balanced(labels: ArrayLike) -> Order:
        """As many draws as there are labels, with all classes equally likely."""
        return Order(_native.Order.class_balanced(class_numbers(labels)))

    @staticmethod
    def length_buckets(lengths: ArrayLike, window_batches: int = 100) -> Order:
        """Each sample once, in shuffled batches of similar lengths."""
        return Order(_native.Order.length_buckets(np.asarray(lengths).tolist(), window_batches))

    @staticmethod
    def aspect_ratio_buckets(sizes: ArrayLike, window_batches: int = 100) -> Order:
        """Each sample once, in shuffled batches of similar shapes. `sizes` has each picture's height and width."""
        return Order(_native.Order.aspect_ratio_buckets(np.asarray(sizes).tolist(), window_batches))

    @staticmethod
    def block_shuffled(block_len: int, blocks_at_once: int) -> Order:
        """Each sample once, reading few places at a time, for a slow disk."""
        return Order(_native.Order.block_shuffled(block_len, blocks_at_once))

    @staticmethod
    def by_blocks(blocks: Iterable[range], blocks_at_once: int) -> Order:
        """Each sample once, a few of a data set's `blocks()` at a time: for compressed shards and small samples."""
        return Order(_native.Order.by_blocks([(block.start, block.stop) for block in blocks], blocks_at_once))

    @staticmethod
    def mixture(sources: Mapping[str, tuple[int, float]], *, when_empty: Literal["stop", "drop", "repeat"]) -> Order:
        """Data sets that lie end to end take turns, each shuffled. A source's name gives its length and weight.

        When one runs out, the epoch stops, or the others go on without it, or it is repeated until all have run out.
        """
        return Order(_native.Order.mixture([(name, *source) for name, source in sources.items()], when_empty))

    @staticmethod
    def indices(indices: Iterable[int]) -> Order:
        """These, in every epoch."""
        return Order(_native.Order.indices(list(indices)))

    @staticmethod
    def batches(batches: Iterable[Iterable[int]]) -> Order:
        """These batches, in every epoch. Ranks take whole ones in turn."""
        return Order(_native.Order.batches([list(batch) for batch in batches]))
