#!/usr/bin/env python3
"""Write fixtures/pickles: small files from the real `torch.save` and `pickle`, with their values.

Usage: make_fixtures.py [OUTDIR]        (needs torch and numpy)
"""

from __future__ import annotations

import json
import pickle
import sys
import zipfile
from collections import OrderedDict, defaultdict, deque
from collections.abc import Mapping
from datetime import timedelta
from fractions import Fraction
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import TensorDataset

DTYPES = (
    *(torch.bool, torch.uint8, torch.int8, torch.uint16, torch.int16, torch.uint32, torch.int32),
    *(torch.uint64, torch.int64, torch.float16, torch.bfloat16, torch.float32, torch.float64),
)


class Printer:
    """An object that runs code when Python unpickles it."""

    def __reduce__(self) -> tuple[object, ...]:
        return (print, ("this must never run",))


class Reversed:
    """An object whose arguments are not its values."""

    def __reduce__(self) -> tuple[object, ...]:
        return (reversed, ([1, 2, 3],))


class Split(NamedTuple):
    x: object
    y: object


def write_answers(path: Path, arrays: Mapping[str, object]) -> None:
    def describe(value: object) -> dict[str, object]:
        if isinstance(value, Tensor):
            value = (value.float() if value.dtype == torch.bfloat16 else value).detach().numpy()
        array = np.asarray(value)
        return {"dtype": array.dtype.name, "shape": array.shape, "values": array.ravel().tolist()}

    answers = {"arrays": {name: describe(value) for name, value in arrays.items()}}
    Path(f"{path}.expected.json").write_text(json.dumps(answers, separators=(",", ":")))


def save(path: Path, value: object, arrays: Mapping[str, object], protocol: int = 2) -> None:
    """Save `value` in the zip format and, beside it, in the older one."""
    for target, zipped in ((path, True), (path.with_stem(f"{path.stem}_legacy"), False)):
        torch.save(value, target, pickle_protocol=protocol, _use_new_zipfile_serialization=zipped)
        write_answers(target, arrays)


def deflate(source: Path, target: Path) -> None:
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w") as new:
        for name in old.namelist():
            new.writestr(zipfile.ZipInfo(name), old.read(name), zipfile.ZIP_DEFLATED)


def tensor_files(out: Path) -> None:
    base = torch.arange(120, dtype=torch.float32).reshape(5, 2, 3, 4) / 8 - 3
    labels = torch.tensor([3, 1, 4, 1, 5])
    save(out / "tensor.pt", base, {"": base})

    typed = {str(dtype).removeprefix("torch."): (torch.arange(6) * 21).reshape(3, 2).to(dtype) for dtype in DTYPES}
    save(out / "dtypes.pt", typed, typed)

    views = {
        "offset": base[2:],
        "stepped": base[::2, :, 1:, ::3],
        "permuted": base.permute(3, 0, 2, 1),
        "channels_last": base.contiguous(memory_format=torch.channels_last),
        "column": base[:, 1, 2, 3],
        "expanded": labels[:, None].expand(5, 3),
        "empty": base[5:],
        "hollow": base[:, :0],
    }
    save(out / "views.pt", views, views)
    deflate(out / "views.pt", out / "views_deflated.pt")
    write_answers(out / "views_deflated.pt", views)

    tagged = labels.clone()
    vars(tagged)["note"] = "an attribute"
    ids, scores = [7, -300, 2**40], [0.5, 2, -1.25]
    grid = np.asfortranarray(np.arange(200, 206, dtype=">u2").reshape(3, 2))
    nested = {
        "train": (base[0], labels),
        "layers": [OrderedDict(weight=torch.nn.Parameter(base[1])), {7: tagged}],
        "set": TensorDataset(labels),
        "ids": ids,
        "scores": scores,
        "grid": grid,
        "epoch": 3,
        "title": "not an array",
        "code": Printer(),
    }
    found = {"train.0": base[0], "train.1": labels, "layers.0.weight": base[1], "layers.1.7": labels}
    arrays = {**found, "set.tensors.0": labels, "ids": ids, "scores": scores, "grid": grid}
    save(out / "nested.pt", nested, arrays)
    save(out / "nested_protocol_5.pt", nested, arrays, protocol=5)

    odd = {"complex": base.to(torch.complex64), "sparse": labels.to_sparse(), "good": labels}
    save(out / "unusable.pt", {**odd, "negated": base.to(torch.complex64).conj().imag}, {"good": labels})


def cifar_files(out: Path) -> None:
    """The keys are those of the downloaded batches, as Python 3 reads them."""
    data = (np.arange(2 * 3072) % 251).astype(np.uint8).reshape(2, 3072)
    common = {b"batch_label": b"training batch", b"data": data, b"filenames": [b"a.png", b"b.png"]}
    (out / "cifar10_batch").write_bytes(pickle.dumps({**common, b"labels": [6, 9]}, 2))
    hundred = {**common, b"fine_labels": [19, 99], b"coarse_labels": [11, 15]}
    (out / "cifar100_train").write_bytes(pickle.dumps(hundred, 4))


def object_files(out: Path) -> None:
    """The containers, keys and objects of Python itself."""
    rows = np.arange(6, dtype=np.uint8).reshape(3, 2)
    cube = np.arange(24, dtype=np.int16).reshape(2, 3, 4).transpose(1, 2, 0)
    keys = {"-3": np.int8(-3), "300": np.uint16(300), "0.5": np.float32(0.5), "é": np.str_("é"), "True": np.True_}
    named = {**keys, "None": None, "2.0": 2.0, "(4, a)": (4, "a")}
    same = {"down": range(10, -3, -4), "rows": [[True, 2], [0.5, 3]], "deep": [[[1], [2]], [[3], [4]]], "cube": cube}
    known = {
        **same,
        "keys": {key: [place] for place, key in enumerate(named.values())},
        "records": [{"x": row, "y": np.int32(7 - place), "note": "text"} for place, row in enumerate(rows)],
        "fields": ([1, 2], [3, 4]),
        "split": Split(rows, [1, 0, 1]),
        "groups": defaultdict(list, a=deque([5, 6])),
        "object": SimpleNamespace(x=rows, when=timedelta(1, 2, 3)),
    }
    answers = {
        **same,
        **{f"keys.{name}": [place] for place, name in enumerate(named)},
        **{"records.x": rows, "records.y": np.array([7, 6, 5], np.int32), "fields.0": [1, 2], "fields.1": [3, 4]},
        **{"split.0": rows, "split.1": [1, 0, 1], "groups.a": [5, 6], "object.x": rows},
    }
    doubtful = {
        "alike": list(rows),
        "pair": [rows, rows + 1],
        "triple": tuple(rows),
        "ragged": [list(range(length)) for length in range(1, 10)],
    }
    unknown = {
        "slice": slice(0, 3, 1),
        "duration": timedelta(1, 2, 3),
        "custom": Reversed(),
        "gaps": [1, None, 2],
        "huge": [1, 2**70],
        "uneven": [(rows, 0), (rows[1:], 1)],
        "keyed": {Fraction(1, 2): rows},
    }
    for protocol in (2, 5):
        for name, value in (("known", known), ("doubtful", doubtful), ("unknown", unknown)):
            (out / f"{name}_{protocol}.pkl").write_bytes(pickle.dumps(value, protocol))
        write_answers(out / f"known_{protocol}.pkl", answers)


def main() -> None:
    out = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent / "fixtures" / "pickles"
    out.mkdir(parents=True, exist_ok=True)
    tensor_files(out)
    cifar_files(out)
    object_files(out)


if __name__ == "__main__":
    main()
