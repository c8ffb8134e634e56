"""Checking the memory accesses of pinfeed's kernels, with NVIDIA's compute-sanitizer."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from .clock import Clock
from .process import Json, Outcome
from .suite import Suite, kernel_tests
from .verdict import skipped

# Some tests provoke errors from the driver, and check what pinfeed makes of them.
OPTIONS = ["--tool", "memcheck", "--error-exitcode", "1", "--target-processes", "all", "--report-api-errors", "no"]
CLEAN = "ERROR SUMMARY: 0 errors"
REFUSAL = "Device not supported"


def sanitize(suite: Suite, clock: Clock, on_gpu: bool) -> Iterator[Json]:
    toolkit = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"), "bin")
    sanitizer = shutil.which("compute-sanitizer") or shutil.which("compute-sanitizer", path=toolkit)
    if not on_gpu or not sanitizer:
        yield skipped(f"compute-sanitizer is not on the PATH or in {toolkit}" if on_gpu else "it needs a GPU")
        return

    def run(name: str, seconds: float) -> Outcome:
        command = [Path(sanitizer).absolute(), *OPTIONS, *suite.command(name)]
        # libtorch's allocator cuts tensors from large blocks, inside which no overrun would show.
        outcome = suite.runner.program(f"sanitizer {name}", command, seconds, PYTORCH_NO_CUDA_MEMORY_CACHING="1")
        if REFUSAL in outcome.output + outcome.errors:
            raise Refused
        if not outcome.failure and CLEAN not in outcome.output + outcome.errors:
            outcome.failure = f"it ended with status 0, but did not say `{CLEAN}`"
        return outcome

    try:
        yield from suite.run_each(kernel_tests(suite.gpu_tests(clock)), clock, run)
    except Refused:
        yield skipped(f"compute-sanitizer cannot check this GPU ({REFUSAL})")


class Refused(Exception):
    """The sanitizer does not work on this machine, as under gVisor. That says nothing of pinfeed."""
