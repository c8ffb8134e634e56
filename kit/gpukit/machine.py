"""Finding out what the machine has. Whatever fails here, a sign of a GPU keeps the kit on the GPU."""

import os
import shutil
from dataclasses import dataclass, field
from pathlib import Path

from .clock import Clock
from .process import Json, Outcome
from .runner import Runner
from .verdict import failed, passed

QUERY = ["--query-gpu=name,driver_version,memory.total", "--format=csv,noheader,nounits"]


@dataclass
class Machine:
    gpu: Json | None = None
    """Its `name` and `bytes`. With none, the kit runs its short form on the CPU."""
    versions: dict[str, str] = field(default_factory=dict)
    absent: dict[str, str] = field(default_factory=dict)
    """Why each package cannot be imported. If the probe has failed, every package is tried."""
    nvidia_smi: list[str] = field(default_factory=list)
    cores: int = field(default_factory=lambda: len(os.sched_getaffinity(0)))
    shared_memory_bytes: int = field(default_factory=lambda: free_shared_memory())

    def examine(self, runner: Runner, clock: Clock, require_gpu: bool) -> Json:
        """Fills in the fields, and gives the verdict."""
        hidden, smi = os.environ.get("CUDA_VISIBLE_DEVICES") == "", shutil.which("nvidia-smi")
        expected = require_gpu or bool(smi and not hidden)
        if expected:
            self.gpu = {"name": "unknown", "bytes": 0}

        outcomes: dict[str, Outcome] = {}
        if smi and not hidden:
            listing = outcomes["nvidia-smi"] = runner.run(
                "nvidia-smi", [Path(smi).absolute(), *QUERY], clock.limit(20), {}
            )
            self.read_listing(listing)

        counting = outcomes["counting cores"] = runner.program("cores", [runner.measure, "cores"], clock.limit(30))
        self.cores = counting.answer().get("cores", self.cores)

        probe = outcomes["the probe of torch"] = runner.python("probe", "probe", [], clock.limit(90))
        if found := probe.answer():
            self.gpu, self.versions, self.absent = found["gpu"] or self.gpu, found["versions"], found["absent"]
            if expected and not found["gpu"]:
                probe.failure = (
                    f"this torch cannot use the GPU ({self.nvidia_smi[0] if self.nvidia_smi else 'none is listed'})"
                )

        if faults := {name: outcome for name, outcome in outcomes.items() if outcome.failure}:
            why = "; ".join(f"{name}: {outcome.failure}" for name, outcome in faults.items())
            return failed(why, [line for outcome in faults.values() for line in outcome.log()])
        return passed("CUDA_VISIBLE_DEVICES is empty, which hides every GPU" if hidden else None)

    def read_listing(self, listing: Outcome) -> None:
        gpus = [line.rpartition(", ") for line in listing.output.splitlines() if line.count(", ") >= 2]
        if not gpus:
            listing.failure = listing.failure or "it lists no GPU"
            return
        self.nvidia_smi = [name_and_driver for name_and_driver, _, _ in gpus]
        # The smallest, as only the probe can tell which is CUDA's first. A size may be "[N/A]".
        mebibytes, name = min((int(size) if size.isdigit() else 0, name) for name, _, size in gpus)
        self.gpu = {"name": name.rpartition(", ")[0], "bytes": mebibytes << 20}


def free_shared_memory() -> int:
    try:
        return shutil.disk_usage("/dev/shm").free
    except OSError:
        return 0
