"""Running the parts in turn. One that fails is noted, and the rest go on."""

import json
import os
import re
import statistics
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from . import process
from .machine import Wheel, drivers_gpus
from .plan import CEILING, COMPARISONS, Comparison
from .process import Clock, Json, Outcome

CONTROL = "control::a_stream_that_does_not_wait_sees_corruption::hardware"

# libtorch's own threads spin as they wait, and would take cores from the loaders.
ONE_THREAD = {"OMP_NUM_THREADS": "1"}


@dataclass
class Kit:
    bundle: Path
    wheel: Wheel
    scratch: Path
    folder: Path | None
    clock: Clock
    machine: Json | None = None
    photographs: Json | None = None

    def run(self) -> Iterator[Json]:
        """The results so far, before the first part and after each."""
        # Each with the seconds that it usually takes on a GPU.
        waiting: list[tuple[str, float, Callable[[float], Json]]] = [
            ("Machine", 30, self.probe),
            ("Photographs", 20, self.prepare),
            ("Tests", 35, self.test),
            *((each.title, each.usual_seconds(), partial(self.compare, each)) for each in COMPARISONS),
        ]
        parts: list[Json] = []
        while True:
            found = {"machine": self.machine, "photographs": self.photographs}
            yield {
                "on_gpu": bool(self.gpu()),
                "finished": not waiting,
                "seconds": self.clock.spent(),
                **found,
                "parts": parts,
            }
            if not waiting:
                return
            title, usual, do = waiting.pop(0)
            print(f"[{self.clock.spent():3.0f} s] {title}: ", end="", flush=True)
            part = do(self.clock.limit(usual, reserved=sum(later for _, later, _ in waiting)))
            print(": ".join(filter(None, [part["status"], part["why"]])), flush=True)
            parts.append({"title": title, **part})

    def gpu(self) -> Json | None:
        gpu: Json | None = self.machine["gpu"] if self.machine else None
        return gpu

    def probe(self, seconds: float) -> Json:
        listed = drivers_gpus(seconds / 4)
        outcome = self.python("probe", [], seconds * 3 / 4)
        if not outcome.failure:
            self.machine = {**outcome.answers()[0], "nvidia_smi": listed}
            if listed and not self.gpu() and os.environ.get("CUDA_VISIBLE_DEVICES") != "":
                outcome.failure = f"the driver shows a GPU ({listed[0]}), but this torch cannot use it"
        return verdict(outcome)

    def prepare(self, seconds: float) -> Json:
        count = (2048 if self.folder else 1024) if self.gpu() else 48
        limits = json.dumps({"count": count, "seconds": 10})
        arguments: list[str | Path] = ["choose", limits, self.folder] if self.folder else ["draw", limits]
        outcome = self.program("measure", arguments, seconds)
        if not outcome.failure:
            self.photographs = {**outcome.answers()[0], "folder": self.folder and str(self.folder)}
        return verdict(outcome)

    def test(self, seconds: float) -> Json:
        # One at a time: a test that frees memory makes the whole device wait, which would hide a race.
        chosen = ["--ignored", "::hardware"] if self.gpu() else ["::cpu"]
        outcome = self.program("tests", [*chosen, "--test-threads=1"], seconds)
        tests = dict(re.findall(r"^test (\S+) \.\.\. (ok|FAILED)$", outcome.output, re.MULTILINE))
        if not outcome.failure and not (CONTROL in tests if self.gpu() else tests):
            outcome.failure = "tests that should have run did not"
        return {**verdict(outcome), "tests": tests}

    def compare(self, comparison: Comparison, seconds: float) -> Json:
        if not self.machine or not self.photographs:
            return skipped("it needs an earlier part, which failed")
        for package in comparison.needs():
            if cause := self.machine["absent"].get(package):
                return skipped(f"{package} cannot be imported ({cause})")

        job = comparison.job(self.photographs["cores"], self.gpu())
        if comparison.loader == "pinfeed":
            outcome = self.program("measure", ["time", json.dumps(job)], seconds)
        else:
            outcome = self.python("peers", [json.dumps(job)], seconds)
        runs = with_shares(outcome.answers(), comparison.labels())
        if not outcome.failure and len(runs) != len(job["runs"]):
            outcome.failure = f"it gave {len(runs)} of {len(job['runs'])} results"
        settings = {key: job[key] for key in ("work", "loader", "batch_size")}
        return {**verdict(outcome), **settings, "runs": runs}

    def program(self, name: str, arguments: list[str] | list[str | Path], seconds: float) -> Outcome:
        variables = ONE_THREAD | in_front("LD_LIBRARY_PATH", self.wheel.libraries)
        return process.run([self.bundle / "bin" / name, *arguments], seconds, self.scratch, variables)

    def python(self, module: str, arguments: list[str], seconds: float) -> Outcome:
        command: list[str | Path] = [self.wheel.python, "-m", f"gpukit.{module}", *arguments]
        return process.run(command, seconds, self.scratch, ONE_THREAD | in_front("PYTHONPATH", self.bundle))


def in_front(variable: str, folder: Path) -> dict[str, str]:
    """A search path with `folder` first. The rest may be how the driver or torch is found, from this folder."""
    rest = filter(None, os.environ.get(variable, "").split(os.pathsep))
    return {variable: os.pathsep.join(str(Path(entry).absolute()) for entry in [str(folder), *rest])}


def verdict(outcome: Outcome) -> Json:
    if outcome.failure:
        return {"status": "failed", "why": outcome.failure, "log": outcome.log()}
    return {"status": "passed", "why": None}


def skipped(why: str) -> Json:
    return {"status": "skipped", "why": why}


def with_shares(answers: list[Json], labels: dict[str, str]) -> list[Json]:
    """Each run with its speed, and that as a share of the mean of the ceiling's runs, which come first."""
    runs = [{**run, "label": labels[run["feed"]], "steps_per_s": speed(run)} for run in answers]
    ceilings = [run["steps_per_s"] for run in runs if run["feed"] == CEILING]
    return [{**run, "share": run["steps_per_s"] / statistics.fmean(ceilings)} for run in runs]


def speed(run: Json) -> float:
    """0 for copies that the driver could not time."""
    return float(run["steps"] / run["seconds"]) if run["seconds"] else 0.0
