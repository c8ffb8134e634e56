"""Opening a path of whichever kind."""

import itertools
import json
import os

from pinfeed import _native
from pinfeed._datasets import Dataset, Path
from pinfeed._detection import Coco
from pinfeed._errors import ArgumentError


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
    images: Path | None = None,
) -> Dataset:
    """Whatever the `pinfeed` program takes as `PATH`, with its options.

    A folder, a manifest, tar shards or a table give `(picture, label)`. An array file gives rows, in a dict if it has
    several. Give a URL as a `str`, since a `pathlib.Path` drops one of its slashes. With `images`, it is a `Coco`.
    """
    if images is not None:
        return Coco(path, images)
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
