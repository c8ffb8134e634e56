"""The project's goals for speed and memory, each worked out from the runs of one comparison."""

from collections.abc import Iterator
from dataclasses import dataclass

from .data import MOSAIC_SIZE
from .plan import MANY_WORKERS
from .results import Comparison, Results

SAME_FILES = ("torch-v2", "dali", "turboloader")
DECODERS = (*SAME_FILES, "ffcv-jpg")
FIRST_EPOCH = "first_epoch_samples_per_s"


@dataclass(frozen=True)
class Goal:
    what: str
    measured: float
    bound: float | None
    at_most: bool = False
    unit: str = "\N{MULTIPLICATION SIGN}"

    @property
    def is_met(self) -> bool:
        return self.bound is None or (self.measured <= self.bound if self.at_most else self.measured >= self.bound)


def speed_up(
    runs: Comparison,
    what: str,
    peers: tuple[str, ...],
    bound: float | None,
    ours: tuple[str, str] = ("pinfeed", "samples_per_s"),
) -> Goal:
    peer = runs.fastest(*peers)
    others = [f"`{other}`" for other in peers if other != peer and other in runs.runs]
    against = f"`{peer}`" + (f" (faster than {' and '.join(others)})" if others else "")
    return Goal(f"{what}, against {against}", runs.median(*ours) / runs.median(peer), bound)


def train(runs: Comparison) -> Iterator[Goal]:
    yield speed_up(runs, "`train`, second epoch on", DECODERS, 5)
    yield speed_up(runs, "`train`, second epoch on", ("torch-v2", "dali"), None)
    yield speed_up(runs, "`train`, first epoch with no index", DECODERS, 3, ("pinfeed", FIRST_EPOCH))
    if "ffcv-raw" in runs.runs:
        yield speed_up(runs, "`train` with the cache", ("ffcv-raw",), 8, ("pinfeed-cache", "samples_per_s"))
    first_batch = runs.median("pinfeed", "first_batch_s") / runs.median("dali", "first_batch_s")
    yield Goal("Time to the first batch, against `dali`", first_batch, 1, at_most=True)
    gap = runs.median("pinfeed", "epoch_gap_s") / runs.median("pinfeed", "mean_step_s")
    yield Goal("The wait at an epoch's start, against the mean step", gap, 1.5, at_most=True)


def workers(runs: Comparison) -> Iterator[Goal]:
    yield Goal("`train`, two workers against one", runs.median("pinfeed-2") / runs.median("pinfeed-1"), 1.8)
    added_mib = runs.median(f"pinfeed-{MANY_WORKERS}", "peak_rss_mib") - runs.median("pinfeed-1", "peak_rss_mib")
    each_mb = added_mib * 2**20 / 1e6 / (MANY_WORKERS - 1)
    yield Goal(f"Memory for each added worker, from 1 to {MANY_WORKERS}", each_mb, 8, at_most=True, unit=" MB")


def mosaics(runs: Comparison) -> Iterator[Goal]:
    yield speed_up(runs, "Mosaics, second epoch on", SAME_FILES, 1)
    yield speed_up(runs, "Mosaics with `--reduced-decode`", SAME_FILES, 5, ("pinfeed-reduced", "samples_per_s"))
    yield speed_up(runs, "Mosaics, first epoch", SAME_FILES, 1, ("pinfeed", FIRST_EPOCH))
    pixels = MOSAIC_SIZE[0] * MOSAIC_SIZE[1] / runs.mean_pixels
    time = runs.median("pinfeed-small") / runs.median("pinfeed")
    memory = runs.median("pinfeed", "peak_rss_mib") / runs.median("pinfeed-small", "peak_rss_mib")
    for what, growth in (("time", time), ("peak memory", memory)):
        yield Goal(f"Mosaics against the photographs, with {pixels:.0f} times the pixels: {what}", growth, pixels, True)


def from_python(runs: Comparison) -> Iterator[Goal]:
    for program, what, against, bound in (
        ("folder-v1", "`ImageFolder` with version 1 transforms", "torch-folder-v1", 6),
        ("folder-v2", "`ImageFolder` with version 2 transforms", "torch-folder-v2", 4),
        ("folder-v1", "`ImageFolder`", "pinfeed", 0.95),
        ("own", "a data set of one's own with `pinfeed.Image`", "pinfeed", 0.85),
        ("cifar10", "`CIFAR10`", "torch-cifar10", 20),
        ("tensors", "`TensorDataset`", "torch-tensors", 20),
        ("lambda", "pictures that it does not recognise", "torch-lambda", 1),
        ("rows", "small rows that it does not recognise", "torch-rows", 1),
    ):
        if (ours := f"drop-in-{program}") in runs.runs:
            other = "Rust" if against == "pinfeed" else "PyTorch's DataLoader"
            yield Goal(f"From Python, {what}, against {other}", runs.median(ours) / runs.median(against), bound)


def goals(results: Results) -> Iterator[Goal]:
    measured = results.comparisons
    if "train" in measured:
        yield from train(measured["train"])
    for name, peers, bound in (
        ("train-u8", DECODERS, None),
        ("recipe", ("torch-v2",), 3),
        ("eval", DECODERS, 4.5),
        ("cifar", ("torch-batched",), 5),
        ("tokens", ("numpy",), 1.5),
        ("progressive", SAME_FILES, 3),
        ("png", SAME_FILES, 3),
        ("webp", SAME_FILES, 1.5),
    ):
        if name in measured:
            yield speed_up(measured[name], f"`{name}`", peers, bound)
    if "progressive" in measured:
        yield speed_up(measured["progressive"], "`progressive`, first epoch", SAME_FILES, 2, ("pinfeed", FIRST_EPOCH))
    if "workers" in measured:
        yield from workers(measured["workers"])
    if "mosaics" in measured:
        yield from mosaics(measured["mosaics"])
    for runs in measured.values():
        yield from from_python(runs)
