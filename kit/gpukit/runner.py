"""Starting the kit's programs where they find torch, each with a log of its own."""

import itertools
import os
import re
from collections.abc import Mapping
from pathlib import Path

from . import process
from .process import NO_TIME, Command, Outcome
from .wheel import Wheel

# libtorch's own threads spin as they wait, and would take cores from the loaders.
ONE_THREAD = {"OMP_NUM_THREADS": "1"}


class Runner:
    def __init__(self, bundle: Path, wheel: Wheel, scratch: Path, logs: Path) -> None:
        self.scratch, self.logs, self.numbers = scratch, logs, itertools.count(1)
        self.measure, self.tests = bundle / "bin/measure", bundle / "bin/tests"
        self.interpreter = wheel.python
        self.for_programs = ONE_THREAD | in_front("LD_LIBRARY_PATH", wheel.libraries)
        self.for_python = ONE_THREAD | in_front("PYTHONPATH", bundle) | {"PYTHONUNBUFFERED": "1"}

    def program(self, name: str, command: Command, seconds: float, **variables: str) -> Outcome:
        return self.run(name, command, seconds, self.for_programs | variables)

    def python(self, name: str, module: str, arguments: list[str], seconds: float) -> Outcome:
        return self.run(name, [self.interpreter, "-m", f"gpukit.{module}", *arguments], seconds, self.for_python)

    def run(self, name: str, command: Command, seconds: float, variables: Mapping[str, str]) -> Outcome:
        if seconds < 1:
            return Outcome("", NO_TIME)
        words = re.sub(r"\W+", "-", name.lower())[:200]
        return process.run(
            command, seconds, self.logs / f"{next(self.numbers):03}-{words}.log", self.scratch, variables
        )


def in_front(variable: str, folder: Path) -> dict[str, str]:
    """A search path with `folder` first. The rest may be how the driver or torch is found, from this folder."""
    rest = filter(None, os.environ.get(variable, "").split(os.pathsep))
    return {variable: os.pathsep.join(str(Path(entry).absolute()) for entry in [str(folder), *rest])}
