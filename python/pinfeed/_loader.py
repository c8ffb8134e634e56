"""The loader for NumPy, torch and JAX."""

from __future__ import annotations

import os
import weakref
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Literal, NamedTuple

from pinfeed import _native
from pinfeed._accelerated import Accelerated, steps_of
from pinfeed._collate import collate, fetcher
from pinfeed._datasets import Dataset, Mapped
from pinfeed._errors import ArgumentError
from pinfeed._image import Image
from pinfeed._lifetime import closed_at_exit
from pinfeed._order import Order
from pinfeed._outputs import output_named
from pinfeed._report import Report
from pinfeed._transform import Transform
from pinfeed._trees import map_leaves
from pinfeed._varying import Padded, Ragged


class Launch(NamedTuple):
    """This process's place among those that torchrun, srun or MPI started."""

    rank: int
    world: int
    local_rank: int
    local_world: int

    @staticmethod
    def from_env() -> Launch:
        """Rank 0 of 1, without a launcher."""
        return Launch(*_native.launch())


class Loader:
    """Batches of a data set, loaded ahead of the loop. Each `for` over it is an epoch.

    `dataset` is one of pinfeed's, or anything with `__len__` and `__getitem__`, which then runs on several threads.
    `transform` is for every picture of a sample: a `Transform`, or a torchvision `Compose` that pinfeed has. A `Mask`
    follows the sample's picture.
    The other options are those of the Rust builder, with times in seconds. Loading starts at once.
    """

    def __init__(
        self,
        dataset: Any,
        *,
        transform: Any = None,
        batch_size: int = 1,
        shuffle: bool = False,
        order: Order | None = None,
        drop_last: bool = False,
        seed: int | None = None,
        output: Literal["numpy", "torch", "jax"] = "numpy",
        device: Any = None,
        resident: bool = False,
        rank: int = 0,
        world: int = 1,
        allow_uneven: bool = False,
        num_workers: int | None = None,
        prefetch: int | None = None,
        on_fault: Literal["fail", "skip", "replace"] = "fail",
        max_faults: int | None = None,
        retries: int | None = None,
        timeout: float | None = None,
        device_timeout: float | None = None,
        cache: int | None = None,
        index_budget: int | None = None,
        index_file: str | os.PathLike[str] | None = None,
        reduced_decode: bool = False,
        max_pixels: int | None = None,
        trace: str | os.PathLike[str] | None = None,
        quiet: bool = False,
    ) -> None:
        given = dict(locals())
        del given["self"]
        self.dataset, self._output = dataset, output_named(output, device)
        self._options = {name: given[name] for name in OPTIONS}
        self._dealing = {name: given[name] for name in _DEALING} | {"order": order and order._order}
        self._origin = origin_of(dataset, transform)
        self._feed: _native.Feed | None = None
        self._loader = self._start(None)

    def _start(self, state: str | None) -> _native.Loader:
        # Python's collector cannot see what Rust holds, and the data set may lead back to the loader.
        origin = (self._origin[0], weakref.proxy(self._origin[1])) if isinstance(self._origin, tuple) else self._origin
        return closed_at_exit(_native.Loader(origin, self._options, self._dealing | {"state": state}, self._output))

    def __len__(self) -> int:
        """The steps that this rank takes in a whole epoch."""
        return self._loader.len()

    def __iter__(self) -> Iterator[Any]:
        """The next epoch, from its first batch on. It ends any earlier iterator."""
        self._end_epoch()
        self._feed = feed = closed_at_exit(self._loader.feed())
        try:
            while (batch := feed.next()) is not None:
                tensors = [self._output.tensor(column) for column in batch[0]]
                if isinstance(self._origin, _native.Source):
                    yield self.dataset._arranged(tensors)
                else:
                    yield collate([sample for sample, _ in batch[1]], iter(tensors), self._output)
        finally:
            feed.close()

    def _end_epoch(self) -> None:
        if self._feed is not None:
            self._feed.close()

    @property
    def epoch(self) -> int:
        """The epoch of the next batch."""
        return self._loader.state()[1]

    @property
    def step(self) -> int:
        """The steps before the next one, over all epochs."""
        return self._loader.step()

    def set_epoch(self, epoch: int) -> None:
        """Chooses the next epoch, which keeps a resumed position in it. Reshuffling needs no such call."""
        self._end_epoch()
        self._loader.set_epoch(epoch)

    def state_dict(self) -> dict[str, str]:
        """Where the loop is. Any one rank's resumes all ranks, also in another number, and Rust reads its text too."""
        return {"state": self._loader.state()[0]}

    def load_state_dict(self, state: Mapping[str, str]) -> None:
        """Goes on from a saved position, without reading the samples before it."""
        if not isinstance(state.get("state"), str):
            raise ArgumentError("this is not the state of a pinfeed.Loader")
        resumed = self._start(state["state"])
        self.close()
        self._loader = resumed

    def report(self) -> Report:
        """What it has done so far, and where the time went."""
        return Report(*self._loader.report())

    def close(self) -> None:
        """Ends its threads now, and not when it is collected."""
        self._end_epoch()
        self._loader.close()


_DEALING = ("shuffle", "rank", "world", "allow_uneven", "resident")
OPTIONS = (
    *("batch_size", "drop_last", "seed", "num_workers", "prefetch", "on_fault", "max_faults", "retries", "timeout"),
    *("device_timeout", "cache", "index_budget", "index_file", "reduced_decode", "max_pixels", "trace", "quiet"),
)


def origin_of(dataset: Any, transform: Transform | Accelerated | None) -> Any:
    steps = None if transform is None else steps_of(transform)
    if isinstance(dataset, Dataset) and not dataset._has_objects:
        return dataset._source if steps is None else dataset._source.with_steps(steps)
    if isinstance(dataset, (str, os.PathLike)) or not (hasattr(dataset, "__len__") and hasattr(dataset, "__getitem__")):
        raise ArgumentError(
            f"a data set has `__len__` and `__getitem__`, and this is {dataset!r:.60}; see pinfeed.open"
        )
    source: _native.Source | int
    get: Callable[[Any], Any]
    if isinstance(dataset, (Dataset, Mapped)):
        source, get = (dataset.dataset if isinstance(dataset, Mapped) else dataset)._source, dataset._sample_of
    else:
        source, get = len(dataset), dataset.__getitem__
    if steps is None:
        return source, fetcher(get)
    read = _native.Steps(steps)
    return source, fetcher(lambda key: _transformed(get(key), read))


def _transformed(sample: Any, steps: _native.Steps) -> Any:
    images: list[Image] = []
    masks: list[_native.Mask] = []

    def transform(leaf: Any) -> Any:
        if type(leaf) is Image:
            images.append(leaf._with(steps))
            return images[-1]
        if type(leaf) is _native.Mask:
            masks.append(leaf)
        elif type(leaf) in _UNMOVED:
            raise ArgumentError(f"`transform` would not reach the sample's {type(leaf).__name__}; {_USE_MAP}")
        return leaf

    sample = map_leaves(transform, sample)
    if masks and len(images) != 1:
        raise ArgumentError(f"a Mask follows one picture, and this sample has {len(images)}; {_USE_MAP}")
    return (
        map_leaves(lambda leaf: leaf.follow(images[0]) if type(leaf) is _native.Mask else leaf, sample)
        if masks
        else sample
    )


_UNMOVED = frozenset({_native.Objects, _native.Targets, _native.MaskStack, _native.Raster, Padded, Ragged})
_USE_MAP = "transform the picture in `__getitem__` or `Dataset.map`, and have its labels `follow` it there"
