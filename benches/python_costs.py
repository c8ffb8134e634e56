"""What the Python package costs beside time: the GIL, memory, the wait after Ctrl-C, and levels of difference."""

import argparse
import itertools
import os
import signal
import statistics
import subprocess
import sys
import threading
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torchvision import datasets, transforms
from torchvision.transforms import v2

import pinfeed
from peers.job import pictures_in
from peers.usage import tree_pss_mib
from peers.with_either import training
from pinfeed import _collate, _native
from pinfeed.torch import DataLoader

LISTED_PATHS = 2_000_000
MANY_WORKERS = 8


class Listed:
    """A data set as people write one."""

    def __init__(self, paths: list[str], load: Callable[[str], Any]) -> None:
        self.paths, self.load = paths, load

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, index: int) -> tuple[Any, int]:
        return self.load(self.paths[index]), index


def own(paths: list[str]) -> Listed:
    transform = pinfeed.accelerate(training(1))
    return Listed(paths, lambda path: transform(pinfeed.Image.open(path)))


def microseconds_each(work: Callable[[], object], count: int) -> float:
    began = time.thread_time()
    work()
    return 1e6 * (time.thread_time() - began) / count


def under_the_gil(paths: list[str]) -> str:
    """All that a worker calls for a sample, less the reading of its file, and all the time of the loop's thread."""
    fetch, loader = _collate.fetcher(own(paths).__getitem__), DataLoader(own(paths), 64, num_workers=2)
    works: list[Callable[[], object]] = [
        lambda: all(map(fetch, range(len(paths)))),
        lambda: all(map(_native.Picture.open, paths)),
    ]
    # In a loader's sample, since elsewhere an image draws its seed from torch.
    timing = Listed([""], lambda _: [microseconds_each(work, len(paths)) for work in works])

    def one_round() -> list[float]:
        ((on_a_worker, _),) = pinfeed.Loader(timing, num_workers=0)
        return [
            *(float(each[0]) for each in on_a_worker),
            microseconds_each(lambda: sum(1 for _ in loader), len(paths)),
        ]

    rounds = [one_round() for _ in range(7)]
    whole, reading, loop = map(statistics.median, zip(*rounds, strict=True))
    return f"{whole - reading + loop:.1f} µs a sample: {whole - reading:.1f} on a worker and {loop:.1f} in the loop"


def print_memory(photographs: list[str], kind: str, workers: int) -> None:
    """At the end of an epoch. Each sample touches 256 paths, so that all are touched as in a whole one."""
    paths = [path[:1] + path[1:] for path in itertools.islice(itertools.cycle(photographs), LISTED_PATHS)]
    transform = training(1)

    class Touching(Listed):
        def __getitem__(self, index: int) -> tuple[Any, int]:
            return self.load(max(self.paths[index::steps])), index

    steps = LISTED_PATHS // 256
    if kind == "pinfeed":
        loader, dataset = DataLoader, Touching(paths, own(paths).load)
    else:
        loader, dataset = torch.utils.data.DataLoader, Touching(paths, lambda path: transform(pillows(path)))
    batches = iter(loader(dataset, 16, sampler=torch.randperm(steps).tolist(), num_workers=workers))
    for _ in range(steps // 16 - 4 * MANY_WORKERS):
        next(batches)
    print(tree_pss_mib(os.getpid(), None)[1] * 2**20 / 1e6)


def pillows(path: str) -> Any:
    return datasets.folder.pil_loader(path)


def memory_a_worker(folder: Path, kind: str) -> str:
    def total(workers: int) -> float:
        command = [sys.executable, __file__, "--memory-of", kind, str(workers), "--", str(folder)]
        return float(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)

    return f"{(total(MANY_WORKERS) - total(1)) / (MANY_WORKERS - 1):.1f} MB"


def after_ctrl_c(paths: list[str]) -> str:
    """While the loop waits for a batch that takes seconds."""
    waits, sent = [], [0.0]

    def interrupt() -> None:
        sent[0] = time.perf_counter()
        os.kill(os.getpid(), signal.SIGINT)

    slow = Listed(paths, lambda path: pinfeed.Image.open(path).resize((1500, 1500)).gaussian_blur(31, 5).resize((8, 8)))
    for number in range(20):
        loader = DataLoader(slow, 512, num_workers=2)
        threading.Timer(0.3 + number / 100, interrupt).start()
        try:
            next(iter(loader))
            sys.exit("the batch came before the signal")
        except KeyboardInterrupt:
            waits.append(time.perf_counter() - sent[0])
    return f"at most {max(waits):.3f} s, in {len(waits)} trials"


def largest_difference(paths: list[str], module: Any, interpolation: str) -> str:
    resize = module.Resize(256, transforms.InterpolationMode(interpolation))
    dataset = datasets.ImageFolder.__new__(datasets.ImageFolder)
    vars(dataset).update(samples=[(path, 0) for path in paths], loader=datasets.folder.default_loader)
    dataset.transform = module.Compose([resize, module.CenterCrop(224), module.PILToTensor()])
    dataset.target_transform = None
    ours, theirs = DataLoader(dataset, 50, num_workers=2), torch.utils.data.DataLoader(dataset, 50, num_workers=2)
    if not ours.native:
        sys.exit(ours.explain())
    return str(max(int((a.short() - b).abs().max()) for (a, _), (b, _) in zip(ours, theirs, strict=True)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photographs", type=Path, help="a flat folder of JPEGs")
    parser.add_argument("--memory-of", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    warnings.filterwarnings("ignore", "This DataLoader will create")
    paths = list(map(str, pictures_in(arguments.photographs)))
    if arguments.memory_of:
        return print_memory(paths, arguments.memory_of[0], int(arguments.memory_of[1]))

    print("Under the GIL:", under_the_gil(paths))
    print("From Ctrl-C to KeyboardInterrupt:", after_ctrl_c(paths))
    for module, interpolation in itertools.product((transforms, v2), ("bilinear", "bicubic")):
        print(f"Levels from {module.__name__}, {interpolation}:", largest_difference(paths, module, interpolation))
    for kind in ("pinfeed", "PyTorch"):
        print(f"Memory for each added worker, {kind}:", memory_a_worker(arguments.photographs, kind))
    return None


if __name__ == "__main__":
    main()
