"""Whole batches from one numpy gather: what an expert writes by hand."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .job import MEAN, PAD, STD, WINDOW, Epoch, Job, Tensor


def normalise(batch: Tensor) -> Tensor:
    """u8 NCHW to normalised f32 NCHW."""
    import torch

    scale = torch.from_numpy(1 / (255 * STD)).view(3, 1, 1)
    shift = torch.from_numpy(MEAN / STD).view(3, 1, 1)
    return batch.contiguous().float().mul_(scale).sub_(shift)


def vectorised_batch(job: Job) -> Callable[[Sequence[int]], Tensor]:
    import torch

    windows = np.lib.stride_tricks.sliding_window_view
    if job.workload == "tokens":
        rows = windows(job.array, WINDOW)
        return lambda ids: torch.from_numpy(rows[np.random.randint(len(rows), size=len(ids))].astype(np.int64))

    padded = np.pad(job.array.transpose(0, 3, 1, 2), ((0, 0), (0, 0), (PAD, PAD), (PAD, PAD)))
    crops = windows(np.ascontiguousarray(padded), (32, 32), axis=(2, 3))

    def load(ids: Sequence[int]) -> Tensor:
        top, left = np.random.randint(2 * PAD + 1, size=(2, len(ids)))
        batch = crops[np.asarray(ids), :, top, left]
        flip = np.random.random(len(ids)) < 0.5
        batch[flip] = batch[flip, :, :, ::-1]
        return normalise(torch.from_numpy(batch))

    return load


def loop(job: Job, load: Any) -> Epoch:
    return lambda: map(load, np.reshape(job.order(), (job.steps, job.batch_size)))
