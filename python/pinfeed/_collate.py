"""A Python sample's way into a batch: its pictures and arrays through the workers, and the rest beside them."""

import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pinfeed import _native
from pinfeed._errors import Error
from pinfeed._image import Image
from pinfeed._outputs import Output
from pinfeed._trees import PLAIN, child, keys_of, rebuilt

Leaf = _native.Picture | NDArray[Any] | tuple[NDArray[Any], NDArray[np.uintp]]
# The native module takes two bytes of `void` for a bfloat16.
_TYPES = frozenset(map(np.dtype, ["?", "u1", "u2", "u4", "u8", "i1", "i2", "i4", "i8", "f2", "f4", "f8"]))


def as_array(value: Any) -> NDArray[Any] | None:
    """An array or a CPU tensor as the workers take it, or None if they do not."""
    if isinstance(value, np.ndarray):
        return np.asarray(value, order="C") if value.dtype in _TYPES or value.dtype.name == "bfloat16" else None
    torch = sys.modules.get("torch")
    if torch is None or type(value) is not torch.Tensor or value.requires_grad:
        return None
    try:
        if value.dtype is torch.bfloat16:
            return np.asarray(value.view(torch.int16).numpy(), order="C").view("V2")
        return as_array(value.numpy())
    except (TypeError, RuntimeError):
        # It is sparse, on a GPU, or of a type that NumPy lacks.
        return None


def add_leaves(node: Any, leaves: list[Leaf], has_arrays: bool = True) -> list[Leaf]:
    """Appends the sample's pictures and arrays. It runs under the GIL for every sample."""
    kind = type(node)
    if kind is Image:
        leaves.append(node._picture)
    elif (keys := keys_of(node)) is not None:
        for key in keys:
            if type(part := child(node, key)) not in PLAIN:
                add_leaves(part, leaves, has_arrays)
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
        if type(first) is not Image and as_array(first) is None:
            return output.stack(samples)
        if len(set(map(type, samples))) > 1 and not all(add_leaves(sample, []) for sample in samples):
            raise Error(f"a field is a {type(first).__name__} in some samples of a batch, and not in others")
        return next(stacked)
    if not isinstance(first, (tuple, list)):
        return rebuilt(first, {key: collate([child(each, key) for each in samples], stacked, output) for key in keys})
    if len(set(map(len, samples))) > 1:
        raise Error("the samples of a batch have lists of different lengths")
    parts = [collate(part, stacked, output) for part in zip(*samples, strict=True)]
    return (
        parts if isinstance(first, tuple) and not hasattr(first, "_fields") else rebuilt(first, dict(enumerate(parts)))
    )
