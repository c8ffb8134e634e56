"""A numpy buffer in one process, which takes turns at inserting and sampling: `one_process.py lz4|raw FRAMES`."""

import sys
from pathlib import Path

import numpy as np
from prioritized import Prioritized
from workload import (
    BATCH_SIZE,
    CAPACITY,
    INSERTS_PER_BATCH,
    SHAPE,
    Keys,
    Pixels,
    compress,
    decompress,
    new_priorities,
    read_observations,
    serve,
)


class Raw:
    """Observations in one array."""

    def __init__(self, observations: list[Pixels]) -> None:
        self.rows = np.empty((CAPACITY, *SHAPE), np.uint8)
        for slot in range(CAPACITY):
            self.put(slot, observations[slot % len(observations)])

    def put(self, slot: int, observation: Pixels) -> None:
        self.rows[slot] = observation

    def gather(self, slots: Keys, batch: Pixels) -> None:
        # The default mode gathers into a temporary array first.
        np.take(self.rows, slots, axis=0, out=batch, mode="clip")


class Lz4:
    """Observations in a list of LZ4 blocks."""

    def __init__(self, observations: list[Pixels]) -> None:
        # Each slot gets memory of its own, as it would from an actor.
        blocks = [bytearray(compress(observation)) for observation in observations]
        self.blocks = [bytes(blocks[slot % len(blocks)]) for slot in range(CAPACITY)]

    def put(self, slot: int, observation: Pixels) -> None:
        self.blocks[slot] = compress(observation)

    def gather(self, slots: Keys, batch: Pixels) -> None:
        for row, slot in enumerate(slots.tolist()):
            batch[row] = decompress(self.blocks[slot])


def main(storage: str, frames: str) -> None:
    observations = read_observations(Path(frames))
    store = Lz4(observations) if storage == "lz4" else Raw(observations)
    buffer, rng = Prioritized(), np.random.default_rng(1)
    batch = np.empty((BATCH_SIZE, *SHAPE), np.uint8)

    def take_batch() -> None:
        slots = buffer.insert(rng.integers(18, size=INSERTS_PER_BATCH), np.zeros(INSERTS_PER_BATCH, np.float32))
        for slot, pick in zip(slots.tolist(), rng.integers(len(observations), size=len(slots)), strict=True):
            store.put(slot, observations[pick])
        keys, _ = buffer.draw()
        store.gather(keys % CAPACITY, batch)
        buffer.update(keys, new_priorities(rng))

    serve(take_batch)


if __name__ == "__main__":
    main(*sys.argv[1:])
