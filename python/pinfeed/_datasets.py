"""The data sets that load with no Python, and their combinators."""

from __future__ import annotations

import contextlib
import functools
import operator
import os
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from pinfeed import _native
from pinfeed._arrays import as_array
from pinfeed._errors import ArgumentError
from pinfeed._image import Image
from pinfeed._outputs import NumpyOutput
from pinfeed._trees import map_leaves

Path: TypeAlias = str | os.PathLike[str]
Storage: TypeAlias = Literal["mapped", "preloaded", "uncached"]
Facts: TypeAlias = Mapping[str, Callable[[], NDArray[np.int64]]]
"""What can be found out of all samples without loading them, by its name."""


class Dataset:
    """Samples by index, which all workers share. `open` and its kin make one."""

    def __init__(
        self,
        source: _native.Source,
        form: Any = 0,
        classes: Sequence[str] = (),
        labels: ArrayLike | None = None,
        *,
        has_objects: bool = False,
        facts: Facts | None = None,
    ) -> None:
        # `form` is a sample, with the number of each leaf in its place.
        self._source, self._form = source, form
        # A sample with objects is put together in Python, also in a loader.
        self._has_objects, self._facts = has_objects, dict(facts or {})
        self.classes = list(classes)
        """The names of the labels, where they have any."""
        if labels is not None:
            self._facts["labels"] = np.asarray(labels, np.int64).view

    @functools.cached_property
    def labels(self) -> NDArray[np.int64] | None:
        """Each sample's label, where the source has them. Those of shards and tables are read at the first use."""
        return self._fact("labels") if "labels" in self._facts else None

    def __len__(self) -> int:
        return len(self._source)

    def __getitem__(self, index: int) -> Any:
        """One sample, to look at. A picture is an `Image`."""
        return self._sample_of(self._source.load(range(len(self))[index]))

    def map(self, function: Callable[[Any], Any]) -> Mapped:
        """What `function` makes of each sample. It runs on a loader's threads, and its random transforms repeat."""
        return Mapped(self, function)

    def sizes(self) -> NDArray[np.int64]:
        """Each picture's height and width, as its COCO file states them."""
        return self._fact("sizes")

    def durations_ms(self) -> NDArray[np.int64]:
        """Each sound's milliseconds, from a manifest with spans, or else from the files' headers."""
        return self._fact("durations")

    def _fact(self, name: str) -> NDArray[np.int64]:
        if name not in self._facts:
            raise ArgumentError(f"this data set does not know its samples' {name}")
        return self._facts[name]()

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
        has_objects = any(part._has_objects for part in (self, *others))
        return Dataset(source, tuple(forms), self.classes, has_objects=has_objects, facts=self._facts)

    def concat(self, *others: Dataset) -> Dataset:
        """One after the other. Their samples must have one form, and their classes the same names."""
        parts = (self, *others)
        if any((part._form, part.classes) != (self._form, self.classes) for part in others):
            raise ArgumentError("data sets that are joined need samples of one form, and the same classes")
        joined = _native.Source.concat([part._source for part in parts])
        shared = [name for name in self._facts if all(name in part._facts for part in others)]
        facts = {name: functools.partial(_joined_fact, parts, name) for name in shared}
        has_objects = any(part._has_objects for part in parts)
        return Dataset(joined, self._form, self.classes, has_objects=has_objects, facts=facts)

    def subset(self, indices: Iterable[int]) -> Dataset:
        """Those samples."""
        given = np.asarray(indices if hasattr(indices, "__array__") else list(indices))
        if given.dtype == object:
            given = np.asarray(given.tolist())
        if given.dtype == bool:
            raise ArgumentError("`subset` takes indices, and these are truth values; give `np.flatnonzero(mask)`")
        chosen = np.fromiter(map(operator.index, given), np.uintp)
        facts = {name: functools.partial(_chosen_fact, fact, chosen) for name, fact in self._facts.items()}
        return Dataset(
            self._source.subset(chosen), self._form, self.classes, has_objects=self._has_objects, facts=facts
        )

    def random_split(self, fractions: Sequence[float], seed: int = 0) -> list[Dataset]:
        """Disjoint parts that share the data."""
        return [self.subset(part) for part in _native.split(len(self), fractions, seed, None)[0]]

    def stratified_split(self, labels: ArrayLike, fractions: Sequence[float], seed: int = 0) -> list[Dataset]:
        """As `random_split`, with each class divided in those fractions. For small classes, `Split` is fairer."""
        parts, doubts = _native.split(len(self), fractions, seed, class_numbers(labels))
        for doubt in doubts:
            warnings.warn(doubt.replace("::", "."), stacklevel=2)
        return [self.subset(part) for part in parts]

    def cast(self, dtype: DTypeLike, *, rounded: bool = False) -> Dataset:
        """A single array's rows as `dtype`. Unless it is `rounded`, a value that would change is an error."""
        return Dataset(self._source.cast(np.dtype(dtype), rounded))

    def slice(self, start: int | None, stop: int | None) -> Dataset:
        """A single array's rows `[start:stop]`, as an array still."""
        rows = range(len(self))[start:stop]
        return Dataset(self._source.slice(rows.start, rows.start + len(rows)))

    def windows(self, length: int, stride: int = 1, *, horizon: int | None = None) -> Dataset:
        """Runs of a single array's rows, without a copy. With a `horizon`, `(past, the rows after it)`."""
        first, *others = map(Dataset, self._source.windows(length, stride, horizon))
        return first.zip(*others) if others else first

    def as_images(self) -> Dataset:
        """A single array's rows of u8 as pictures, with their channels first, last or absent."""
        return Dataset(self._source.as_images())

    def _sample_of(self, leaves: Sequence[Any]) -> Any:
        return self._arranged([_part_of(leaf) for leaf in leaves])

    def _arranged(self, leaves: Sequence[Any]) -> Any:
        return map_leaves(leaves.__getitem__, self._form)

    def __repr__(self) -> str:
        return f"Dataset({len(self)} samples)"


class Mapped:
    """One of pinfeed's data sets, and a function of its samples. A `Loader` reads the files without the GIL."""

    def __init__(self, dataset: Dataset, function: Callable[[Any], Any]) -> None:
        self.dataset, self._function = dataset, function

    def __len__(self) -> int:
        return len(self.dataset)

    def __getitem__(self, index: int) -> Any:
        return self._function(self.dataset[index])

    def map(self, function: Callable[[Any], Any]) -> Mapped:
        """With `function` after the others."""
        return Mapped(self.dataset, lambda sample: function(self._function(sample)))

    def _sample_of(self, leaves: Sequence[Any]) -> Any:
        return self._function(self.dataset._sample_of(leaves))


def _part_of(leaf: Any) -> Any:
    """Of what the native module gives: a column, an object in a list, or a picture."""
    if isinstance(leaf, tuple):
        return NumpyOutput().tensor(leaf)[()]
    return leaf[0] if isinstance(leaf, list) else Image(leaf)


def _joined_fact(parts: Sequence[Dataset], name: str) -> NDArray[np.int64]:
    return np.concatenate([part._fact(name) for part in parts])


def _chosen_fact(fact: Callable[[], NDArray[np.int64]], chosen: NDArray[np.uintp]) -> NDArray[np.int64]:
    return fact()[chosen]


def image_folder(root: Path, *, classes: Sequence[str] = (), storage: Storage = "mapped") -> Dataset:
    """`(picture, label)` from a folder for each class, in torchvision's order or in that of `classes`."""
    source, classes, labels = _native.Source.image_folder(root, classes, storage)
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
    if isinstance(array, np.ma.MaskedArray) and array.count() < array.size:
        raise ArgumentError("a data set has no mask; give `array.filled(value)`")
    values = as_array(array if hasattr(array, "requires_grad") else np.asarray(array))
    if values is None:
        raise ArgumentError("a data set takes an array of numbers, or a dense CPU tensor with no gradient")
    return Dataset(_native.Source.array(values))


def class_numbers(labels: ArrayLike) -> list[int]:
    """Labels of any type, as numbers in the same order."""
    values = np.asarray(labels)
    if values.ndim != 1:
        raise ArgumentError(f"labels and groups are one value for each sample, and these have the shape {values.shape}")
    with contextlib.suppress(TypeError):
        # Objects with a NaN among them do not sort, so equal ones would get different numbers.
        if values.dtype != object or (values == values).all():
            return list(np.unique(values, return_inverse=True)[1].tolist())
    raise ArgumentError("some labels or groups are missing, or of another type than the others; fill or remove them")
