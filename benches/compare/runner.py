"""Starting the runs, each in a process of its own."""

import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass, replace
from pathlib import Path

from peers.job import ARRAYS

from .data import Data
from .plan import Run
from .results import Figures

BENCHES = Path(__file__).resolve().parent.parent
# A busy machine is reported once other processes take this many cores from a peer's run.
DISTURBING_CORES = 0.2


@dataclass
class Runner:
    pinfeed: Path
    python: Path
    ffcv_python: Path | None
    data: Data
    epochs: int

    def can_run(self, run: Run) -> bool:
        return self.ffcv_python is not None or not run.name.startswith("ffcv")

    def command(self, run: Run) -> list[str]:
        workers = self.data.cores if run.workers is None else run.workers
        shared = ["--workload", run.workload, "--data", run.data, "--workers", workers]
        shared += ["--epochs", run.epochs * self.epochs, *run.flags]
        if run.is_ours:
            return list(map(str, [self.pinfeed, "bench", "--json", *shared]))
        python = self.ffcv_python if run.name.startswith("ffcv") else self.python
        return list(map(str, [python, "-m", "peers", "--peer", run.name, "--cache", self.data.derived, *shared]))

    def measure(self, run: Run) -> Figures:
        command, began = self.command(run), time.monotonic()
        environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(BENCHES), os.environ.get("PYTHONPATH", "")])}
        done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            sys.exit(f"{done.stderr}\nthis failed: {' '.join(command)}")
        figures: Figures = json.loads(done.stdout.splitlines()[-1])
        figures.pop("report", None)  # it holds paths, and no table needs it
        if run.data == self.data.tree() and figures["epoch_size"] != self.data.files:
            sys.exit(
                f"{run.name} finds {figures['epoch_size']} pictures in {run.data}, and the peers {self.data.files}: "
                "for a fair comparison, a class folder must hold only JPEG files, and no subfolders"
            )
        busy = figures.get("cores_used_by_others", 0) > DISTURBING_CORES
        print(
            f"  {run.name:18} {figures['workers']:3} workers {figures['samples_per_s']:12,.1f} samples/s"
            f"  ({time.monotonic() - began:.0f} s){'  other processes were busy' if busy else ''}",
            file=sys.stderr,
        )
        return figures

    def best_worker_count(self, run: Run) -> int:
        """Try a peer with a worker a core, with twice as many, with half on a large machine, and none on arrays."""
        cores, peer = self.data.cores, run.name
        # FFCV's threads are numba's, which refuses more than there are cores. TurboLoader has its own pool,
        # and pinfeed's DataLoader gets the threads that the Rust one has.
        counts = (
            [cores] if peer.startswith(("ffcv", "turboloader", "drop-in-folder", "drop-in-own")) else [cores, 2 * cores]
        )
        counts += [cores // 2] if cores >= 8 else []
        counts += [0] if run.workload in ARRAYS else []
        if len(counts) == 1:
            return cores
        print(f"finding the best worker count for {peer}", file=sys.stderr)
        trials = [self.measure(replace(run, workers=count)) for count in counts]
        return int(max(trials, key=lambda figures: figures["samples_per_s"])["workers"])
