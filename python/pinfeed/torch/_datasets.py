"""Recognising PyTorch's and torchvision's data sets. It is done for every epoch, as they may have been edited."""

from __future__ import annotations

import functools
import itertools
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
import torch
from numpy.typing import NDArray
from torch.utils import data

from pinfeed._accelerated import Accelerated, recipe_of
from pinfeed._arrays import as_array
from pinfeed._collate import Leaf
from pinfeed._errors import Error
from pinfeed._image import Image
from pinfeed._native import Source
from pinfeed._recipes.recipe import Unrecognised, require

Field = Literal["tensor", "tv image", "int"]


@dataclass(frozen=True)
class Recognised:
    source: Source
    fields: tuple[Field, ...]
    """What the tuple that `__getitem__` returns would hold."""
    content: object
    """Equal between two epochs only if the samples are. None for arrays, which may have been changed in place."""
    has_pictures: bool = True
    rows: Callable[[NDArray[np.uintp]], list[Leaf]] | None = None
    """The leaves of a whole batch, where that is only rows of arrays."""


class Recogniser:
    def __init__(self) -> None:
        self.channels_last = False
        # Millions of paths take seconds to list, and milliseconds to compare.
        self._lists: dict[int, tuple[Path, list[Any], Source, Source]] = {}

    def recognise(self, dataset: Any) -> Recognised:
        readers = [(data.Subset, self._subset), (data.ConcatDataset, self._concat), (data.TensorDataset, _tensors)]
        if datasets := sys.modules.get("torchvision.datasets"):
            readers += [
                (datasets.DatasetFolder, self._folder),
                (datasets.CIFAR10, self._cifar),
                (datasets.MNIST, self._mnist),
            ]
        name = type(dataset).__name__
        for kind, reader in readers:
            if isinstance(dataset, kind):
                for method in ("__getitem__", "__getitems__", "__len__", "__getattribute__"):
                    is_same = getattr(type(dataset), method, None) is getattr(kind, method, None)
                    require(is_same and method not in vars(dataset), f"{name} has its own {method}; {OWN_DATA_SET}")
                try:
                    return reader(_Stored(dataset))
                except (Error, OverflowError, TypeError, ValueError) as cause:
                    raise Unrecognised(f"{name} holds what pinfeed cannot take ({cause})") from None
        raise Unrecognised(f"{name} is not a data set that pinfeed knows; {OWN_DATA_SET}")

    def _subset(self, subset: _Stored) -> Recognised:
        whole = self.recognise(subset.dataset)
        indices = as_indices(subset.indices, len(whole.source))
        content, rows = whole.content and (whole.content, indices.tobytes()), whole.rows
        source = whole.source.subset(indices)
        return replace(whole, source=source, content=content, rows=rows and (lambda chosen: rows(indices[chosen])))

    def _concat(self, concat: _Stored) -> Recognised:
        parts = [self.recognise(part) for part in concat.datasets]
        require(len({part.fields for part in parts}) == 1, "the parts of a ConcatDataset give different samples")
        sizes = list(itertools.accumulate(len(part.source) for part in parts))
        require(sizes == list(concat.cumulative_sizes), "a part of a ConcatDataset has changed its length")
        contents = [part.content for part in parts]
        source = Source.concat([part.source for part in parts])
        return replace(parts[0], source=source, content=contents if all(contents) else None, rows=None)

    def _folder(self, folder: _Stored) -> Recognised:
        torchvision, samples = sys.modules["torchvision"], folder.samples
        loaders = [torchvision.datasets.folder.pil_loader]
        loaders += [torchvision.datasets.folder.default_loader] if torchvision.get_image_backend() == "PIL" else []
        loaders += [Image.open] if isinstance(folder.transform, Accelerated) else []
        require(any(folder.loader is known for known in loaders), "its `loader` is not torchvision's own; leave it out")

        known = self._lists.get(id(samples))
        if known is None or known[:2] != (Path.cwd(), samples):
            samples = [tuple(sample) for sample in samples]
            files = Source.image_files((os.fsdecode(path) for path, _ in samples), "mapped", True)
            known = Path.cwd(), samples, files, _labels([label for _, label in samples])
            # An edit that makes a new list would otherwise leave the old one here.
            self._lists = dict(list(self._lists.items())[-MOST_LISTS:]) | {id(folder.samples): known}
        return self._pictures(folder, *known[2:], content=known[2])

    def _cifar(self, dataset: _Stored) -> Recognised:
        pixels = dataset.data
        require(type(pixels) is np.ndarray and pixels.shape[3:] == (3,), "its `data` is not an array of RGB pictures")
        return self._pictures(
            dataset, Source.array(np.asarray(pixels, order="C")).as_images(), _labels(dataset.targets)
        )

    def _mnist(self, dataset: _Stored) -> Recognised:
        pixels = as_array(dataset.data) if torch.is_tensor(dataset.data) else None
        if pixels is None or pixels.ndim != 3:
            raise Unrecognised("its `data` is not a tensor of grey pictures")
        return self._pictures(dataset, Source.array(pixels).as_images(), _labels(dataset.targets), channels=1)

    def _pictures(
        self, dataset: _Stored, pictures: Source, labels: Source, content: object = None, channels: int = 3
    ) -> Recognised:
        require(
            dataset.target_transform is None,
            "it has a `target_transform`; put the changed labels in the data set instead",
        )
        recipe = recipe_of(dataset.transform, channels)
        require(recipe.holds != "Pillow's image", "its transform gives Pillow's images; end it with ToTensor")
        fields: tuple[Field, ...] = ("tv image" if recipe.is_tv_image else "tensor", "int")
        steps = recipe.json(self.channels_last)
        return Recognised(pictures.with_steps(steps).zip(labels), fields, None if content is None else (content, steps))


OWN_DATA_SET = "to have its pictures decoded in Rust, open them with pinfeed.Image.open"
MOST_LISTS = 63


class _Stored:
    """A data set's attributes, unless they are computed and so might differ from sample to sample."""

    def __init__(self, dataset: Any) -> None:
        self._dataset = dataset

    def __getattr__(self, name: str) -> Any:
        is_stored = name in vars(self._dataset) and not hasattr(type(self._dataset), name)
        require(is_stored, f"the `{name}` of {type(self._dataset).__name__} is not a plain attribute")
        return getattr(self._dataset, name)


def as_indices(given: Any, length: int) -> NDArray[np.uintp]:
    """Python's indices into `length` things, counted from the start."""
    indices = np.asarray(given if isinstance(given, (list, np.ndarray, torch.Tensor)) else list(given))
    if indices.ndim != 1 or (indices.size and indices.dtype.kind not in "iu"):
        raise TypeError(f"indices are integers, not {given!r:.60}")
    return np.where(indices < 0, indices + length, indices).astype(np.uintp)


def _tensors(dataset: _Stored) -> Recognised:
    arrays = [
        array for tensor in dataset.tensors if torch.is_tensor(tensor) and (array := as_array(tensor)) is not None
    ]
    require(
        len(dataset.tensors) == len(arrays) > 0,
        "a TensorDataset's tensors must be dense, on the CPU and with no gradient",
    )
    source = functools.reduce(Source.zip, map(Source.array, arrays))
    fields: tuple[Field, ...] = tuple("tensor" for _ in arrays)
    return Recognised(
        source, fields, None, has_pictures=False, rows=lambda chosen: [(array, chosen) for array in arrays]
    )


def _labels(labels: Any) -> Source:
    """Only those that `default_collate` makes int64 of."""
    is_whole = (
        labels.dtype in (np.dtype(np.int64), torch.int64)
        if hasattr(labels, "dtype")
        else set(map(type, labels)) <= {int, np.int64}
    )
    require(is_whole, "its labels are not all of the type int")
    return Source.labels(np.asarray(labels).astype(np.int64))
