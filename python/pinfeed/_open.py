"""Opening a path of whichever kind."""

import functools
import json
import os
from collections.abc import Sequence

import numpy as np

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
    has_header: bool | None = None,
    quotes: bool | None = None,
    folder: Path | None = None,
    suffix: str | None = None,
    classes: Sequence[str] = (),
    picture_member: str | None = None,
    label_member: str | None = None,
    array: str | None = None,
    images: Path | None = None,
) -> Dataset:
    """Whatever the `pinfeed` program takes as `PATH`, with its options.

    A folder, a manifest, tar shards or a table give `(picture, label)`, or pictures alone if there are no labels. An
    array file gives rows, in a dict if it has several. With `images`, it is a `Coco`. Give a URL as a `str`, since a
    `pathlib.Path` drops one of its slashes.
    """
    classes = classes if isinstance(classes, str) else list(map(str, classes))
    options = dict(locals())
    del options["path"], options["images"]
    if images is not None:
        if any(options.values()):
            raise ArgumentError("the options for manifests, tables and arrays have no meaning for a COCO file")
        return Coco(path, images)
    sources, names, labels = _native.Source.open(path, json.dumps(options, default=os.fspath))
    if labels is not None:
        return Dataset(
            sources[0], (0, 1), names, facts={"labels": functools.cache(lambda: np.array(labels(), np.int64))}
        )
    if len(sources) == 1:
        return Dataset(sources[0])
    if len(set(map(len, sources))) > 1:
        raise ArgumentError(f"{os.fspath(path)}: its arrays {names} differ in length; choose one with `array`")
    # By name, so that files that were saved in different orders can be joined.
    leaves = sorted(names)
    first, *others = (Dataset(sources[names.index(name)]) for name in leaves)
    return Dataset(first.zip(*others)._source, {name: leaves.index(name) for name in names})
