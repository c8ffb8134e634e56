"""Timing one loader."""

import importlib
import multiprocessing as mp
import os
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .job import Epoch, Job, Tensor
from .usage import machine_cpu_seconds, tree_cpu_seconds, watch_memory


@dataclass(frozen=True)
class Peer:
    loader: Callable[[Job, Any], Epoch]
    prepare: Callable[[Job], Any]  # gives the loader its second argument; timed apart
    workloads: tuple[str, ...]
    modules: tuple[str, ...] = ()  # imported before any clock starts


def describe(batch: Tensor) -> dict[str, Any]:
    """Enough of a batch to see that peers deliver the same thing."""
    probe = batch[:, ..., ::8].double()
    return {
        "shape": list(batch.shape),
        "dtype": str(batch.dtype),
        "contiguous": batch.is_contiguous(),
        "mean": round(probe.mean().item(), 3),
        "std": round(probe.std().item(), 3),
    }


def measure(peer: Peer, job: Job, epochs: int) -> dict[str, Any]:
    link, far_end = mp.Pipe()
    watcher = mp.get_context("fork").Process(target=watch_memory, args=(os.getpid(), far_end), daemon=True)
    watcher.start()
    for module in ("torch", *peer.modules):
        importlib.import_module(module)
    importlib.import_module("torch").set_num_threads(1)  # --workers is the only parallelism

    def clocks() -> NDArray[np.float64]:
        return np.array([time.perf_counter(), tree_cpu_seconds(os.getpid(), watcher.pid), machine_cpu_seconds()])

    began = time.perf_counter()
    prepared = peer.prepare(job)
    built = time.perf_counter()
    link.send("start")
    epoch = peer.loader(job, prepared)

    warm_up = iter(epoch())
    first = next(warm_up)
    first_batch = time.perf_counter() - built
    output = describe(first)
    del first
    for _ in warm_up:
        pass

    samples, gaps, waits = 0, list[float](), list[float]()
    before = clocks()
    last = before[0]
    for _ in range(epochs):
        for step, batch in enumerate(epoch()):
            now = time.perf_counter()
            (waits if step else gaps).append(now - last)
            samples, last = samples + len(batch), now
    wall, cpu, machine_cpu = clocks() - before
    link.send("stop")
    pss, pss_heap = link.recv()

    if samples != epochs * job.steps * job.batch_size:
        raise RuntimeError(f"{samples} samples arrived, not {epochs} epochs of {job.steps} batches")
    return {
        "samples": samples,
        "samples_per_s": round(samples / wall, 1),
        "cpu_s_per_sample": float(f"{cpu / samples:.4g}"),
        "cores_used": round(cpu / wall, 2),
        "cores_used_by_others": round(max(0.0, machine_cpu - cpu) / wall, 2),
        "prepare_s": round(built - began, 3),
        "first_batch_s": round(first_batch, 4),
        "epoch_gap_s": round(statistics.median(gaps), 5),
        "mean_step_s": round(statistics.fmean(waits or gaps), 5),
        "peak_pss_mib": round(pss),
        "peak_pss_not_file_mib": round(pss_heap),
        "load_average": round(os.getloadavg()[0], 2),
        "output": output,
    }
