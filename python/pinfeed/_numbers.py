"""Wide tables of numbers, and a data set's mean and deviation."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from pinfeed import _native
from pinfeed._datasets import Dataset, Path
from pinfeed._errors import ArgumentError
from pinfeed._loader import OPTIONS, origin_of
from pinfeed._table import Table


class NumberTable:
    """Columns of numbers, with NaN for those that are missing. `open` and `from_table` make one."""

    def __init__(self, table: _native.NumberTable) -> None:
        self._table = table
        self.names = table.names()
        """Those of its columns."""

    @staticmethod
    def open(
        path: Path,
        *,
        delimiter: str | None = None,
        header_row: int | None = None,
        has_header: bool | None = None,
        quotes: bool | None = None,
        decimal: str | None = None,
    ) -> NumberTable:
        """Of a CSV or TSV file. `decimal` settles a number such as `1,250`."""
        return NumberTable(_native.NumberTable.open(path, (delimiter, header_row, has_header, quotes, decimal)))

    @staticmethod
    def from_table(table: Table) -> NumberTable:
        """Of Parquet, Arrow or MDS files."""
        return NumberTable(_native.NumberTable.of_table(table._table))

    def select(self, names: Sequence[str]) -> NumberTable:
        """Those columns."""
        return NumberTable(self._table.select(names))

    def without(self, names: Sequence[str]) -> NumberTable:
        """The other columns."""
        return NumberTable(self._table.without(names))

    def fill_missing(self, values: ArrayLike | Mapping[str, float]) -> NumberTable:
        """With one value in place of NaN, or one for each column: in order, or by name as in a dict or a Series."""
        fills: Any = values
        if hasattr(fills, "keys"):
            if absent := [name for name in self.names if name not in fills]:
                raise ArgumentError(f"there is no value for the columns {absent}")
            fills = [fills[name] for name in self.names]
        return NumberTable(self._table.fill_missing(np.ravel(fills).tolist()))

    def rows(self, dtype: DTypeLike = "float32") -> Dataset:
        """Its rows. Floats are rounded, and integers must fit exactly."""
        return Dataset(self._table.array(None, np.dtype(dtype)))

    def column(self, name: str, dtype: DTypeLike = "float32") -> Dataset:
        """One number for each row."""
        return Dataset(self._table.array(name, np.dtype(dtype)))

    def present(self) -> Dataset:
        """Rows of bool, which say which values the file has."""
        return Dataset(self._table.present())


class Moments(NamedTuple):
    mean: NDArray[np.float64]
    std: NDArray[np.float64]
    dtype: str
    """That of the values, such as "u8"."""

    def normalization(self) -> tuple[list[float], list[float]]:
        """For `image.normalize(*moments.normalization())`, which takes them from 0 to 1."""
        if self.dtype != "u8":
            raise ArgumentError(f"these are the moments of {self.dtype}; take those of pictures before `normalize`")
        return (self.mean / 255).tolist(), (self.std / 255).tolist()


def moments(
    dataset: Any,
    per: Literal["channel", "column"] | None,
    *,
    transform: Any = None,
    num_workers: int | None = None,
    on_fault: Literal["fail", "skip"] = "fail",
) -> Moments:
    """The mean and the deviation of each sample's first picture or array, over one epoch and without NaN.

    There is one for each channel, or place along the first axis; for each place along the last; or for all values.
    """
    options = dict.fromkeys(OPTIONS) | {"num_workers": num_workers, "on_fault": on_fault}
    mean, std, dtype = _native.moments(origin_of(dataset, transform), per, options)
    return Moments(np.array(mean), np.array(std), dtype)
