"""The comparisons: which runs alternate with which."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import psutil

from .data import FORMATS, Data

INDEX_BYTES_A_FILE = 800
MANY_WORKERS = 16
MOSAIC_BATCH = ("--batch-size", "8")


@dataclass(frozen=True)
class Run:
    """One program on one workload. A round runs each once."""

    name: str
    workload: str
    data: Path
    # The timed epochs, before --epochs multiplies them. Faster loaders get more, so that all run for seconds.
    epochs: int
    # None is every core for pinfeed, and for a peer the count at which it is fastest.
    workers: int | None = None
    flags: tuple[str, ...] = ()

    @property
    def is_ours(self) -> bool:
        return self.name.startswith("pinfeed")


def on_photographs(data: Data, workload: str) -> Run:
    budget = ("--index-budget", str(INDEX_BYTES_A_FILE * data.files))
    return Run("pinfeed", workload, data.tree(), epochs=2, flags=budget)


def against_decoders(data: Data, workload: str) -> list[Run]:
    torch, dali, ffcv = (Run(peer, workload, data.tree(), epochs=1) for peer in ("torch-v2", "dali", "ffcv-jpg"))
    return [torch, on_photographs(data, workload), dali, ffcv]


def train(data: Data) -> list[Run]:
    ours = on_photographs(data, "train")
    all_pixels = 1.25 * 3 * data.mean_pixels * data.files
    budget = int(min(all_pixels, psutil.virtual_memory().available / 2))
    cached = replace(ours, name="pinfeed-cache", epochs=4, flags=(*ours.flags, "--cache", str(budget)))
    turbo = Run("turboloader", "train", data.tree(), epochs=1)
    return [*against_decoders(data, "train"), turbo, cached, Run("ffcv-raw", "train", data.tree(), epochs=1)]


def cifar(data: Data) -> list[Run]:
    return [Run("torch-batched", "cifar", data.cifar(), 4, workers=0), Run("pinfeed", "cifar", data.cifar(), 16)]


def tokens(data: Data) -> list[Run]:
    return [Run("numpy", "tokens", data.tokens(), 8, workers=0), Run("pinfeed", "tokens", data.tokens(), 16)]


def workers(data: Data) -> list[Run]:
    ours = on_photographs(data, "train")
    return [replace(ours, name=f"pinfeed-{count}", workers=count, epochs=4) for count in (1, 2, MANY_WORKERS)]


def mosaics(data: Data) -> list[Run]:
    torch, dali = (Run(peer, "train", data.mosaics(), 1, flags=MOSAIC_BATCH) for peer in ("torch-v2", "dali"))
    ours = replace(torch, name="pinfeed")
    reduced = replace(ours, name="pinfeed-reduced", epochs=2, flags=(*MOSAIC_BATCH, "--reduced-decode"))
    small = replace(ours, name="pinfeed-small", data=data.tree())
    return [torch, ours, dali, reduced, replace(torch, name="turboloader"), small]


def in_format(name: str, data: Data) -> list[Run]:
    """TurboLoader reads only JPEGs."""
    ours, peers = replace(on_photographs(data, "train"), data=data.saved_as(name)), ["torch-v2", "dali"]
    peers += ["turboloader"] * (name == "progressive")
    return [ours, *(Run(peer, "train", ours.data, epochs=1) for peer in peers)]


def in_both(program: str, workload: str, data: Path, epochs: int) -> list[Run]:
    """`epochs` is for pinfeed's DataLoader."""
    return [Run(f"torch-{program}", workload, data, 1), Run(f"drop-in-{program}", workload, data, epochs)]


def python(data: Data) -> list[Run]:
    folders = [run for version in "12" for run in in_both(f"folder-v{version}", "train", data.tree(), 3)]
    return [*folders, Run("drop-in-own", "train", data.tree(), 3), Run("pinfeed", "train", data.tree(), 3)]


def python_arrays(data: Data) -> list[Run]:
    return [*in_both("cifar10", "cifar", data.cifar(), 12), *in_both("tensors", "cifar", data.cifar(), 100)]


def python_unknown(data: Data) -> list[Run]:
    return [*in_both("lambda", "train", data.tree(), 1), *in_both("rows", "cifar", data.cifar(), 1)]


COMPARISONS: dict[str, Callable[[Data], list[Run]]] = {
    "train": train,
    "eval": lambda data: against_decoders(data, "eval"),
    "recipe": lambda data: [Run("torch-v2", "recipe", data.tree(), epochs=1), on_photographs(data, "recipe")],
    "cifar": cifar,
    "tokens": tokens,
    "workers": workers,
    "mosaics": mosaics,
    "train-u8": lambda data: against_decoders(data, "train-u8"),
    **{name: functools.partial(in_format, name) for name in FORMATS},
    "python": python,
    "python-arrays": python_arrays,
    "python-unknown": python_unknown,
}
