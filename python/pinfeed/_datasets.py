"""The data sets that load with no Python, and their combinators."""

from __future__ import annotations

import itertools
import json
import operator
import os
from collections.abc import Iterable, Sequence
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pinfeed import _native
from pinfeed._collate import as_array
from pinfeed._errors import ArgumentError
from pinfeed._image import Image
from pinfeed._outputs import NumpyOutput
from pinfeed._trees import map_leaves

Path: TypeAlias = str | os.PathLike[str]
Storage: TypeAlias = Literal["mapped", "preloaded", "uncached"]


class Dataset:
    """Samples by index, which all workers share. `open` and its kin make one."""

    def __init__(
        self, source: _native.Source, form: Any = 0, classes: Sequence[str] = (), labels: ArrayLike | None = None
    ) -> None:
        # `form` is a sample, with the number of each leaf in its place.
        self._source, self._form = source, form
        self.classes = list(classes)
        """The names of the labels, where they have any."""
        self.labels: NDArray[np.int64] | None = None if labels is None else np.asarray(labels, np.int64)
        """Each sample's label, for `image_folder`, `cifar` and their subsets."""

    def __len__(self) -> int:
        return len(self._source)

    def __getitem__(self, index: int) -> Any:
        """One sample, to look at. A picture is an `Image`."""
        leaves = self._source.load(range(len(self))[index])
        return self._arranged(
            [NumpyOutput().tensor(leaf)[()] if isinstance(leaf, tuple) else Image(leaf) for leaf in leaves]
        )

    def name(self, index: int) -> str | None:
        """What messages call a sample, such as its path."""
        return self._source.name(range(len(self))[index])

    def blocks(self) -> list[range]:
        """The runs of samples that are stored together, such as shards and row groups."""
        return [range(*block) for block in self._source.blocks()]

    def zip(self, *others: Dataset) -> Dataset:
        """Tuples of one sample from each. They must be of one length."""
        source, forms = self._source, [self._form]
        for other in others:
            leaves: list[int] = []
            map_leaves(leaves.append, forms)
            source = source.zip(other._source)
            forms.append(map_leaves(len(leaves).__add__, other._form))
        return Dataset(source, tuple(forms), self.classes, self.labels)

    def concat(self, *others: Dataset) -> Dataset:
        """One after the other. Their samples must have one form, and their classes the same names."""
        parts = (self, *others)
        if any((part._form, part.classes) != (self._form, self.classes) for part in others):
            raise ArgumentError("data sets that are joined need samples of one form, and the same classes")
        labels = [part.labels for part in parts if part.labels is not None]
        joined = _native.Source.concat([part._source for part in parts])
        return Dataset(joined, self._form, self.classes, np.concatenate(labels) if len(labels) == len(parts) else None)

    def subset(self, indices: Iterable[int]) -> Dataset:
        """Those samples."""
        chosen = np.fromiter(map(operator.index, indices), np.uintp)
        source = self._source.subset(chosen)
        return Dataset(source, self._form, self.classes, None if self.labels is None else self.labels[chosen])

    def random_split(self, fractions: Sequence[float], seed: int = 0) -> list[Dataset]:
        """Disjoint parts that share the data."""
        return [self.subset(part) for part in _native.split(len(self), fractions, seed, None)]

    def stratified_split(self, labels: ArrayLike, fractions: Sequence[float], seed: int = 0) -> list[Dataset]:
        """As `random_split`, with each class divided in those fractions."""
        return [self.subset(part) for part in _native.split(len(self), fractions, seed, class_numbers(labels))]

    def as_images(self) -> Dataset:
        """A single array's rows of u8 as pictures, with their channels first, last or absent."""
        return Dataset(self._source.as_images())

    def _arranged(self, leaves: Sequence[Any]) -> Any:
        return map_leaves(leaves.__getitem__, self._form)

    def __repr__(self) -> str:
        return f"Dataset({len(self)} samples)"


def open(
    path: Path,
    *,
    path_column: str | None = None,
    image_column: str | None = None,
    label_column: str | None = None,
    split: str | None = None,
    text_labels: bool = False,
    delimiter: str | None = None,
    header_row: int | None = None,
    array: str | None = None,
) -> Dataset:
    """Whatever the `pinfeed` program takes as `PATH`, with its options.

    A folder, a manifest, tar shards or a table give `(picture, label)`. An array file gives rows, in a dict if it has
    several. Give a URL as a `str`, since a `pathlib.Path` drops one of its slashes.
    """
    options = {"path_column": path_column, "label_column": label_column, "text_labels": text_labels}
    options |= {"delimiter": delimiter, "array": array, "image_column": image_column, "split": split}
    pictures, names, arrays = _native.Source.open(path, json.dumps({**options, "header_row": header_row}))
    if pictures is not None:
        return Dataset(pictures, (0, 1), classes=names)
    if len(arrays) == 1:
        return Dataset(arrays[0])
    if len(set(map(len, arrays))) > 1:
        raise ArgumentError(f"{os.fspath(path)}: its arrays {names} differ in length; choose one with `array`")
    first, *others = map(Dataset, arrays)
    return Dataset(first.zip(*others)._source, dict(zip(names, itertools.count())))


def image_folder(root: Path, *, storage: Storage = "mapped") -> Dataset:
    """`(picture, label)` from a folder for each class, in torchvision's order."""
    source, classes, labels = _native.Source.image_folder(root, storage)
    return Dataset(source, (0, 1), classes, labels)


def image_files(paths: Iterable[Path], *, storage: Storage = "mapped") -> Dataset:
    """The pictures in these files, with no labels."""
    if isinstance(paths, (str, os.PathLike)):
        raise ArgumentError("give a list of paths; `open` takes a folder")
    return Dataset(_native.Source.image_files(paths, storage, False))


def cifar(folder: Path, *, train: bool = True) -> Dataset:
    """`(picture, label)` from CIFAR-10 or CIFAR-100, in either of the forms that they are published in."""
    source, labels = _native.Source.cifar(folder, train)
    return Dataset(source, (0, 1), labels=labels)


def tokens(
    paths: Path | Sequence[Path], length: int, *, stride: int | None = None, dtype: Any = None, targets: bool = False
) -> Dataset:
    """Windows of i64 from token files. Those with no header need a `dtype`. With `targets`, `(inputs, next tokens)`."""
    files = [paths] if isinstance(paths, (str, os.PathLike)) else paths
    name = None if dtype is None else np.dtype(dtype).name
    return Dataset(
        _native.Source.tokens(files, name, length, length if stride is None else stride, targets),
        (0, 1) if targets else 0,
    )


def from_array(array: ArrayLike) -> Dataset:
    """The rows of an array or a CPU tensor. A contiguous one is not copied, so do not change it while it loads."""
    values = as_array(array if hasattr(array, "requires_grad") else np.asarray(array))
    if values is None:
        raise ArgumentError("a data set takes an array of numbers, or a dense CPU tensor with no gradient")
    return Dataset(_native.Source.array(values))


def class_numbers(labels: ArrayLike) -> list[int]:
    """Labels of any type, as numbers in the same order."""
    return list(np.unique(labels, return_inverse=True)[1].tolist())
