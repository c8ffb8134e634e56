"""Splits by class and by group, and folds."""

from __future__ import annotations

from collections.abc import Sequence

from numpy.typing import ArrayLike

from pinfeed import _native
from pinfeed._datasets import Dataset, class_numbers
from pinfeed._errors import ArgumentError


class Split:
    """A way to divide samples. One seed gives the same parts in every version, and in Rust."""

    def __init__(self, count: int, labels: Sequence[int] | None = None, groups: Sequence[int] | None = None) -> None:
        """Use one of the static methods."""
        self._count, self._split = count, _native.Split(count, labels, groups)

    @staticmethod
    def random(count: int) -> Split:
        """Keeps only the fractions."""
        return Split(count)

    @staticmethod
    def stratified(labels: ArrayLike) -> Split:
        """Keeps each class in the fractions. The seed decides where what does not divide goes."""
        classes = class_numbers(labels)
        return Split(len(classes), classes)

    @staticmethod
    def grouped(groups: ArrayLike) -> Split:
        """Keeps each group, such as a patient's scans, in one part."""
        numbers = class_numbers(groups)
        return Split(len(numbers), None, numbers)

    @staticmethod
    def stratified_groups(labels: ArrayLike, groups: ArrayLike) -> Split:
        """Both, as far as whole groups allow."""
        classes = class_numbers(labels)
        return Split(len(classes), classes, class_numbers(groups))

    def indices(self, fractions: Sequence[float], seed: int = 0) -> list[list[int]]:
        """Those of each part."""
        return self._split.indices(fractions, seed)

    def parts(self, dataset: Dataset, fractions: Sequence[float], seed: int = 0) -> list[Dataset]:
        """Disjoint subsets that share the data."""
        self._check(dataset)
        return [dataset.subset(part) for part in self.indices(fractions, seed)]

    def folds(self, dataset: Dataset, count: int, seed: int = 0) -> list[tuple[Dataset, Dataset]]:
        """`(train, valid)` for each fold."""
        self._check(dataset)
        return [(dataset.subset(train), dataset.subset(valid)) for train, valid in self._split.folds(count, seed)]

    def _check(self, dataset: Dataset) -> None:
        if len(dataset) != self._count:
            raise ArgumentError(f"the split is of {self._count} samples, and the data set has {len(dataset)}")
