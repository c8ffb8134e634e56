"""The data sets of sounds."""

import functools
import os
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from pinfeed import _native
from pinfeed._datasets import Dataset, Path, Storage
from pinfeed._errors import ArgumentError
from pinfeed._table import Table


def sound_folder(root: Path, *, classes: Sequence[str] = (), storage: Storage = "mapped") -> Dataset:
    """`(Sound, label)` from a folder for each class, in the order of their names or in that of `classes`."""
    return _dataset(_native.Sounds.folder(root, classes, storage))


def sound_files(paths: Path | Iterable[Path], *, storage: Storage = "mapped") -> Dataset:
    """The `Sound`s below a folder, or in a list of files, with no labels."""
    if isinstance(paths, (str, os.PathLike)):
        return _dataset(_native.Sounds.files(paths, [], storage), form=0)
    return _dataset(_native.Sounds.files(None, list(paths), storage), form=0)


def sound_manifest(
    path: Path,
    *,
    path_column: str = "path",
    columns: Sequence[str] = (),
    label_column: str | None = None,
    text_labels: bool = False,
    classes: Sequence[str] = (),
    folder: Path | None = None,
    suffix: str = "",
    spans: bool = False,
    delimiter: str | None = None,
    header_row: int | None = None,
    has_header: bool | None = None,
    quotes: bool | None = None,
    decimal: str | None = None,
    storage: Storage = "mapped",
) -> Dataset:
    """The `Sound`s that CSV, TSV or JSON Lines list. The options are those of `pinfeed.open`.

    With `columns`, a sample is `(Sound, dict)` of those columns' texts, and with `label_column`, `(Sound, label)`. With
    `spans`, a row's `offset` and `duration` give the seconds of its file that it stands for, as in NeMo's.
    """
    given = dict(locals(), syntax=(delimiter, header_row, has_header, quotes, decimal))
    if columns and label_column:
        raise ArgumentError("give `columns` or `label_column`, and not both")
    return _dataset(_native.Sounds.manifest(path, given), form=(0, 1) if columns or label_column else 0)


def sound_shards(path: Path, *, sound_member: str | None = None, storage: Storage = "mapped") -> Dataset:
    """`(Sound, members)` from WebDataset shards. The dict has `__key__`, and the bytes of all but sounds."""
    return _dataset(_native.Sounds.shards(path, sound_member, storage))


def sound_table(table: Path | Table, *, column: str = "audio") -> Dataset:
    """`(Sound, row)` from Parquet, Arrow or MDS files. The dict has the table's other columns."""
    return _dataset(_native.Sounds.table((table if isinstance(table, Table) else Table(table))._table, column))


def _dataset(sounds: _native.Sounds, form: Any = (0, 1)) -> Dataset:
    durations = functools.cache(lambda: np.array(sounds.durations_ms(), np.int64))
    return Dataset(sounds.source, form, sounds.classes, sounds.labels, has_objects=True, facts={"durations": durations})
