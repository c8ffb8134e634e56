"""The indices of each batch. PyTorch's plain samplers give a whole epoch's at once, and can be foreseen."""

import copy
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch.utils import data

# An odd number with no pattern, so that one seed's later epochs are no other's first.
EPOCH_STRIDE = 0x9E3779B97F4A7C15


def plain_sampler(loader: Any) -> Any:
    """The loader's sampler, if we know what it would give without running it."""
    if type(loader.batch_sampler) is not data.BatchSampler:
        return None
    sampler = loader.batch_sampler.sampler
    if type(sampler) is data.RandomSampler:
        is_plain = (
            sampler.generator is None and not sampler.replacement and sampler.num_samples == len(sampler.data_source)
        )
        return sampler if is_plain else None
    return sampler if type(sampler) in (data.SequentialSampler, data.DistributedSampler) else None


def batches_of(loader: Any, seed: int, epoch: int, *, is_foreseen: bool = False) -> Iterator[Any]:
    """One epoch's. Any other sampler runs here, on the loop's thread."""
    sampler = plain_sampler(loader)
    if sampler is None:
        return iter(() if is_foreseen else loader.batch_sampler)
    indices, size = _indices(sampler, seed, epoch, is_foreseen), loader.batch_sampler.batch_size
    end = len(indices) - size + 1 if loader.batch_sampler.drop_last else len(indices)
    return (indices[start : start + size] for start in range(0, end, size))


def _indices(sampler: Any, seed: int, epoch: int, is_foreseen: bool) -> NDArray[np.uintp]:
    if type(sampler) is data.SequentialSampler:
        return np.arange(len(sampler), dtype=np.uintp)
    if type(sampler) is data.RandomSampler:
        generator = torch.Generator().manual_seed((seed + epoch * EPOCH_STRIDE) % 2**64)
        return np.asarray(torch.randperm(len(sampler), generator=generator, device="cpu")).view(np.uintp)
    if is_foreseen:
        sampler = copy.copy(sampler)
        sampler.set_epoch(sampler.epoch + 1)
    return np.fromiter(sampler, np.uintp)
