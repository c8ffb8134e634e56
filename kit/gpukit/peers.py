"""Times a job of `plan.py` in PyTorch, by the method of `src/timing.rs`, and prints a line for each run."""

import itertools
import json
import sys
import time
from collections.abc import Iterator
from contextlib import closing

import torch

from .feeds import FEEDS
from .networks import Batch, Trainer
from .plan import CEILING
from .process import Json

WARM_UP = 0.25


def measure(trainer: Trainer, batches: Iterator[Batch], seconds: float, burst: int = 1) -> Json:
    trainer.step(next(batches))
    repeat(trainer, batches, WARM_UP * seconds, burst, done=1)
    timing = repeat(trainer, batches, seconds, burst)
    if not trainer.loss.isfinite():
        sys.exit("the loss is no longer a number")
    return timing


def repeat(trainer: Trainer, batches: Iterator[Batch], seconds: float, burst: int, done: int = 0) -> Json:
    """Steps for `seconds`, and on to the end of a burst of batches unless that takes 2 s more."""
    synchronize(trainer)
    start, steps, spent = time.perf_counter(), 0, 0.0
    while steps == 0 or spent < seconds or ((done + steps) % burst and spent < seconds + 2):
        trainer.step(next(batches))
        steps, spent = steps + 1, time.perf_counter() - start
    synchronize(trainer)
    return {"steps": steps, "seconds": time.perf_counter() - start}


def synchronize(trainer: Trainer) -> None:
    if trainer.on_gpu:
        # Not the whole device, which would wait for the batches that DALI is preparing too.
        torch.cuda.current_stream().synchronize()


def main(job: Json) -> None:
    feed, trainer = FEEDS[job["loader"]], Trainer(job["work"], job["on_gpu"])
    # One of the loader's own batches, so that the ceiling has its type, its layout and its kind of values.
    with closing(feed(job["batch_size"], 1, job["on_gpu"])) as batches:
        images, labels = (tensor.clone() for tensor in next(batches))
        synchronize(trainer)
    if images.dtype != torch.float16 or not images.is_contiguous(memory_format=torch.channels_last):
        sys.exit(f"the batch is {images.dtype} with the strides {images.stride()}, not f16 with its channels last")

    for run in job["runs"]:
        if run["feed"] == CEILING:
            timing = measure(trainer, itertools.repeat((images, labels)), run["seconds"])
        else:
            # Each of a DataLoader's workers makes a whole batch, so they arrive together.
            burst = run["workers"] if job["loader"] == "DataLoader" else 1
            with closing(feed(job["batch_size"], run["workers"], job["on_gpu"])) as batches:
                timing = measure(trainer, batches, run["seconds"], burst)
        print(json.dumps({**run, **timing}), flush=True)


if __name__ == "__main__":
    main(json.loads(sys.argv[1]))
