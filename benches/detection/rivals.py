"""The rivals' side of each race, with the arguments and the output of benches/src/bin/detection.rs."""

import json
import os
import sys
import time
from contextlib import redirect_stdout
from pathlib import Path


def cpu_seconds() -> float:
    """Of this process and of the workers that have ended."""
    return sum(os.times()[:4])


def main() -> None:
    job, file, images, *counts = sys.argv[1:]
    # Imported here, so that torch does not count towards the memory of opening.
    if job == "open":
        from pycocotools.coco import COCO

        began, cpu_before = time.perf_counter(), cpu_seconds()
        with redirect_stdout(None):
            coco = COCO(file)
        samples = len(coco.imgs)
    else:
        from .torch_recipes import BATCH, loader

        workers, epochs = map(int, counts)
        with redirect_stdout(None):
            batches = loader(job, file, images, workers)
        # Workers do not persist, so that their CPU time can be read. A fork costs little beside an epoch.
        next(iter(batches))
        began, cpu_before = time.perf_counter(), cpu_seconds()
        samples = sum(BATCH for _ in range(epochs) for _ in batches)
    seconds, cpu = time.perf_counter() - began, cpu_seconds() - cpu_before
    status = Path("/proc/self/status").read_text().split()
    peak = int(status[status.index("VmHWM:") + 1])
    print(json.dumps({"samples": samples, "seconds": seconds, "cpu": cpu, "peak_kib": peak}), flush=True)
    # Freeing millions of objects would take seconds.
    os._exit(0)


if __name__ == "__main__":
    main()
