"""A Python sample's way into a batch: its pictures and arrays through the workers, and the rest beside them."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pinfeed import _native
from pinfeed._arrays import as_array
from pinfeed._errors import ArgumentError, Error
from pinfeed._image import Image
from pinfeed._outputs import Output
from pinfeed._trees import PLAIN, child, keys_of, rebuilt
from pinfeed._varying import Padded, Ragged

Leaf = _native.Picture | _native.Lazy | _native.Varying | NDArray[Any] | tuple[NDArray[Any], NDArray[np.uintp]]
# What a worker computes or arranges, beside arrays.
DESCRIPTIONS = (Image, _native.Lazy, Padded, Ragged)


def add_leaves(node: Any, leaves: list[Leaf], has_arrays: bool = True) -> list[Leaf]:
    """Appends the sample's pictures, sounds and arrays. It runs under the GIL for every sample."""
    kind = type(node)
    if kind is Image:
        leaves.append(node._picture)
    elif (keys := keys_of(node)) is not None:
        for key in keys:
            if type(part := child(node, key)) not in PLAIN:
                add_leaves(part, leaves, has_arrays)
    elif kind is Padded or kind is Ragged:
        leaves.append(node._part)
    elif isinstance(node, _native.Lazy):
        leaves.append(node)
    elif has_arrays and (array := as_array(node)) is not None:
        leaves.append(array)
    return leaves


def fetcher(get: Callable[[Any], Any], has_arrays: bool = True) -> Callable[[Any], tuple[Any, list[Leaf]]]:
    """What the workers call for each sample."""

    def fetch(index: Any) -> tuple[Any, list[Leaf]]:
        sample = get(index)
        return sample, add_leaves(sample, [], has_arrays)

    return fetch


def collate(samples: Sequence[Any], stacked: Iterator[Any], output: Output) -> Any:
    """As PyTorch's `default_collate`, where `stacked` has the batch of each leaf that `add_leaves` found."""
    first = samples[0]
    keys = keys_of(first)
    if keys is None:
        if isinstance(first, (_native.Objects, _native.Targets)):
            raise ArgumentError(
                "a batch holds no `Objects`; give the fields of `objects.follow(image)`, each in `Ragged`"
            )
        if not isinstance(first, DESCRIPTIONS) and as_array(first) is None:
            return output.stack(samples)
        if len(set(map(type, samples))) > 1 and not all(add_leaves(sample, []) for sample in samples):
            raise Error(f"a field is a {type(first).__name__} in some samples of a batch, and not in others")
        return first._batch(stacked) if isinstance(first, (Padded, Ragged)) else next(stacked)
    if not isinstance(first, (tuple, list)):
        return rebuilt(first, {key: collate([child(each, key) for each in samples], stacked, output) for key in keys})
    if len(set(map(len, samples))) > 1:
        raise Error("the samples of a batch have lists of different lengths")
    parts = [collate(part, stacked, output) for part in zip(*samples, strict=True)]
    return (
        parts if isinstance(first, tuple) and not hasattr(first, "_fields") else rebuilt(first, dict(enumerate(parts)))
    )
