"""The CPU time and memory of a process and its workers."""

import os
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import psutil


def process_tree(root: int, without: int | None) -> list[Any]:
    parent = psutil.Process(root)
    return [p for p in (parent, *parent.children(recursive=True)) if p.pid != without]


def tree_cpu_seconds(root: int, without: int | None) -> float:
    """User and system time of a process tree, reaped children included."""
    total = 0.0
    for process in process_tree(root, without):
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


def machine_cpu_seconds() -> float:
    times = psutil.cpu_times()
    return float(times.user + times.nice + times.system + times.steal)


def tree_pss_mib(root: int, without: int | None) -> tuple[float, float]:
    """A process tree's PSS: all of it, and the part not backed by files."""
    total = files = 0
    for process in process_tree(root, without):
        with suppress(OSError, KeyError):
            rows = Path(f"/proc/{process.pid}/smaps_rollup").read_text().splitlines()[1:]
            kib = {name: int(value) for name, value, _ in map(str.split, rows)}
            total, files = total + kib["Pss:"], files + kib["Pss_File:"]
    return total / 1024, (total - files) / 1024


def watch_memory(root: int, link: Connection) -> None:
    """Between two messages, sample PSS from outside the measured tree; reply with the peaks."""
    peaks = (0.0, 0.0)
    link.recv()
    while True:
        finished = link.poll(0.4)
        total, heap = tree_pss_mib(root, without=os.getpid())
        peaks = max(peaks[0], total), max(peaks[1], heap)
        if finished:
            return link.send(peaks)
