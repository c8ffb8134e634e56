"""Actor processes, a buffer process and decompressors, joined by queues: `processes.py queues|shared FRAMES`.

With `queues`, finished batches reach the learner through a queue. With `shared`, the decompressors
write them into shared memory, and the queue carries only their place.
"""

from __future__ import annotations

import fcntl
import mmap
import multiprocessing
import sys
from dataclasses import dataclass
from multiprocessing.queues import Queue
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from one_process import Lz4
from prioritized import Prioritized
from workload import (
    ACTORS,
    BATCH_SIZE,
    CAPACITY,
    INSERTS_PER_BATCH,
    SHAPE,
    Floats,
    Keys,
    Pixels,
    compress,
    decompress,
    new_priorities,
    read_observations,
    serve,
)

DECOMPRESSORS = 3
DEPTH = 4
# The most that Linux gives without privileges. Its default cuts a batch into over 100 reads.
PIPE_BYTES = 1 << 20

Columns = tuple[NDArray[np.generic], ...]


@dataclass
class Queues:
    inserts: Queue[tuple[list[bytes], Keys, NDArray[np.float32]]]
    drawn: Queue[tuple[int, list[bytes], Keys, Columns]]
    batches: Queue[tuple[int, Pixels | None, Keys, Columns]]
    # The learner hands a batch's place back with its priorities, so DEPTH batches are in flight.
    updates: Queue[tuple[int, Keys, Floats]]


def act(queues: Queues, observations: list[Pixels], seed: int) -> None:
    """Sends a batch's worth of inserts in each message, which spreads the queue's cost."""
    rng, count = np.random.default_rng(seed), INSERTS_PER_BATCH
    while True:
        blocks = [compress(observations[pick]) for pick in rng.integers(len(observations), size=count)]
        queues.inserts.put((blocks, rng.integers(18, size=count), np.zeros(count, np.float32)))


def keep(queues: Queues, observations: list[Pixels]) -> None:
    buffer, stored, places = Prioritized(), Lz4(observations).blocks, list(range(DEPTH))
    while True:
        if not places:
            place, keys, priorities = queues.updates.get()
            buffer.update(keys, priorities)
            places.append(place)
        blocks, actions, rewards = queues.inserts.get()
        for slot, block in zip(buffer.insert(actions, rewards).tolist(), blocks, strict=True):
            stored[slot] = block
        keys, columns = buffer.draw()
        queues.drawn.put((places.pop(), [stored[slot] for slot in (keys % CAPACITY).tolist()], keys, columns))


def expand(queues: Queues, ring: Pixels, is_shared: bool) -> None:
    while True:
        place, blocks, keys, columns = queues.drawn.get()
        batch = ring[place]
        for row, block in enumerate(blocks):
            batch[row] = decompress(block)
        queues.batches.put((place, None if is_shared else batch, keys, columns))


def main(transport: str, frames: str) -> None:
    context, observations = multiprocessing.get_context("fork"), read_observations(Path(frames))
    queues = Queues(context.Queue(8), context.Queue(), context.Queue(), context.Queue())
    for queue in vars(queues).values():
        fcntl.fcntl(queue._writer.fileno(), fcntl.F_SETPIPE_SZ, PIPE_BYTES)
    memory = mmap.mmap(-1, DEPTH * BATCH_SIZE * observations[0].size)
    ring = np.frombuffer(memory, np.uint8).reshape(DEPTH, BATCH_SIZE, *SHAPE)

    context.Process(target=keep, args=(queues, observations), daemon=True).start()
    for seed in range(ACTORS):
        context.Process(target=act, args=(queues, observations, seed), daemon=True).start()
    for _ in range(DECOMPRESSORS):
        context.Process(target=expand, args=(queues, ring, transport == "shared"), daemon=True).start()
    rng = np.random.default_rng(ACTORS)

    def take_batch() -> None:
        place, _, keys, _ = queues.batches.get()
        queues.updates.put((place, keys, new_priorities(rng)))

    serve(take_batch)


if __name__ == "__main__":
    main(*sys.argv[1:])
