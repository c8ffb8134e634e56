"""The workloads, and what a loader is given and must return."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

Tensor = Any  # torch.Tensor
Epoch = Callable[[], Iterable[Tensor]]

MEAN = np.array([0.485, 0.456, 0.406], np.float32)
STD = np.array([0.229, 0.224, 0.225], np.float32)
CROP, RESIZE, PAD, WINDOW, WINDOWS_PER_EPOCH = 224, 256, 4, 1024, 131_072
CLASSES = 1000
PHOTOGRAPHS = ("train", "train-u8", "eval")
ARRAYS = ("cifar", "tokens")
BATCH_SIZES = {"train": 64, "train-u8": 64, "recipe": 64, "eval": 64, "cifar": 256, "tokens": 64}


def pictures_in(folder: Path, endings: tuple[str, ...] = (".jpg", ".jpeg")) -> list[Path]:
    """The files directly in a folder, by name, without hidden ones."""
    return sorted(p for p in folder.iterdir() if p.suffix.lower() in endings and not p.name.startswith("."))


def classes_in(root: Path) -> list[Path]:
    """The class folders of a tree, by name."""
    return sorted(p for p in root.iterdir() if p.is_dir() and not p.name.startswith("."))


@dataclass
class Job:
    """A workload, its opened data, and the settings to run it with."""

    workload: str
    data: Path
    workers: int
    batch_size: int
    cache: Path
    paths: list[str] = field(default_factory=list)
    labels: list[int] = field(default_factory=list)
    array: Any = None

    def __post_init__(self) -> None:
        if self.workload == "tokens":
            self.array = np.asarray(np.memmap(self.data, np.uint16, "r"))
        elif self.workload == "cifar":
            self.array = np.load(self.data)
            self.labels = [i % 10 for i in range(len(self.array))]
        else:
            for label, folder in enumerate(classes_in(self.data)):
                files = pictures_in(folder, (".jpg", ".jpeg", ".png", ".webp"))
                self.paths += map(str, files)
                self.labels += [label % CLASSES] * len(files)

    @property
    def size(self) -> int:
        return WINDOWS_PER_EPOCH if self.workload == "tokens" else len(self.labels)

    @property
    def steps(self) -> int:
        return self.size // self.batch_size

    @property
    def shuffle(self) -> bool:
        return self.workload not in ("eval", "tokens")  # token windows draw their own offsets

    @property
    def normalise(self) -> bool:
        return self.workload != "train-u8"

    def order(self) -> list[int]:
        indices = np.random.permutation(self.size) if self.shuffle else np.arange(self.size)
        whole_batches: list[int] = indices[: self.steps * self.batch_size].tolist()
        return whole_batches


class Samples:
    """A map-style data set over a function that loads one sample."""

    def __init__(self, job: Job, load: Callable[[Any], Any]) -> None:
        self.job, self.load = job, load

    def __len__(self) -> int:
        return self.job.size

    def __getitem__(self, index: int) -> Any:
        return self.load(index), self.job.labels[index]
