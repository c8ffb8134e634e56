"""What every contender is asked to do, and the frames that it does it with."""

import sys
import time
from collections.abc import Callable
from pathlib import Path

import lz4.block
import numpy as np
from numpy.typing import NDArray

ACTORS = 20
CAPACITY = 100_000
BATCH_SIZE = 256
INSERTS_PER_BATCH = BATCH_SIZE // 8
ALPHA = 0.6
BETA = 0.4
WARM_UP = 32
SHAPE = (4, 84, 84)

Pixels = NDArray[np.uint8]
Keys = NDArray[np.int64]
Floats = NDArray[np.float64]


def read_observations(path: Path) -> list[Pixels]:
    """Every run of four frames in the file."""
    frames = np.fromfile(path, np.uint8).reshape(-1, *SHAPE[1:])
    return [frames[start : start + 4] for start in range(len(frames) - 3)]


def compress(observation: Pixels) -> bytes:
    return bytes(lz4.block.compress(observation))


def decompress(block: bytes) -> Pixels:
    return np.frombuffer(lz4.block.decompress(block), np.uint8).reshape(SHAPE)


def new_priorities(rng: np.random.Generator) -> Floats:
    return rng.uniform(0.01, 2.0, BATCH_SIZE)


def serve(take_batch: Callable[[], None]) -> None:
    """Answers each line, a number of batches, with the seconds that they took."""

    def take(batches: int) -> float:
        start = time.perf_counter()
        for _ in range(batches):
            take_batch()
        return time.perf_counter() - start

    take(WARM_UP)
    print("ready", flush=True)
    for line in sys.stdin:
        take(WARM_UP)
        print(take(int(line)), flush=True)
