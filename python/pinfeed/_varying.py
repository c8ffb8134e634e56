"""The parts of a sample whose size differs from one sample to the next."""

import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from pinfeed import _native
from pinfeed._arrays import as_array
from pinfeed._errors import ArgumentError
from pinfeed._image import Image


class PaddedBatch(NamedTuple):
    values: Any
    """`[N, longest, ...]`, or for pictures `[N, C, H, W]`."""
    lengths: Any
    """Each sample's length before padding, or for pictures its height and width."""
    mask: Any
    """True at values and false at padding, if that was asked for."""


class RaggedBatch(NamedTuple):
    values: Any
    """The samples' rows, end to end."""
    offsets: Any
    """One more than there are samples: sample `i` is `values[offsets[i]:offsets[i + 1]]`."""

    def split(self) -> list[Any]:
        """A view for each sample, as torchvision's detection models take them. On a GPU it waits for the offsets."""
        offsets = self.offsets.tolist()
        return [self.values[start:end] for start, end in itertools.pairwise(offsets)]


class Padded:
    """In a sample: filled up along its first axis to the longest of its batch, which is a `PaddedBatch`.

    An `Image`, a `Mask` and a `Raster` are filled up below and to the right instead, and so is an array with `in_2d`.
    `fill` is 0 by default, and a picture gets it after it is normalised. The padded length, or height and width, is a
    multiple of `multiple`.
    """

    __slots__ = ("_has_mask", "_part")

    def __init__(
        self, value: Any, fill: float | None = None, *, multiple: int = 1, in_2d: bool = False, mask: bool = False
    ) -> None:
        if fill is None and isinstance(value, _native.Mask):
            raise ArgumentError(
                "give a Mask's padding a class, such as the one that the loss ignores: Padded(mask, 255)"
            )
        in_2d = in_2d or isinstance(value, (Image, _native.Mask, _native.Raster))
        self._part, self._has_mask = _native.Varying.padded(_leaf_of(value), fill or 0, multiple, in_2d, mask), mask

    def _batch(self, tensors: Iterator[Any]) -> PaddedBatch:
        return PaddedBatch(next(tensors), next(tensors), next(tensors) if self._has_mask else None)


class Ragged:
    """In a sample: joined to the others of its batch along its first axis. The batch is a `RaggedBatch`."""

    __slots__ = ("_part",)

    def __init__(self, value: Any) -> None:
        self._part = _native.Varying.ragged(_leaf_of(value))

    def _batch(self, tensors: Iterator[Any]) -> RaggedBatch:
        return RaggedBatch(next(tensors), next(tensors))


def _leaf_of(value: Any) -> Any:
    if isinstance(value, Image):
        return value._picture
    if isinstance(value, _native.Lazy):
        return value
    if isinstance(value, (list, tuple)):
        if not value:
            raise ArgumentError("an empty list has no type and no shape; give an array")
        value = np.array(value)
    if (array := as_array(value)) is None:
        raise ArgumentError(f"only pictures, sounds and arrays of numbers are padded or ragged, not {value!r:.60}")
    return array
