"""Running the parts in turn. One that fails is noted, and the rest go on."""

import json
import traceback
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path

from .clock import Clock
from .compare import compare
from .goals import goals
from .machine import Machine
from .plan import COMPARISONS, Comparison
from .process import Failure, Json
from .runner import Runner
from .sanitizer import sanitize
from .suite import Suite
from .verdict import failed, skipped, verdict

GROUPS = ["tests", *dict.fromkeys(each.group for each in COMPARISONS), "sanitizer"]

# What the results say of a part until it has ended, as that is what a kill leaves behind.
UNFINISHED = failed("the kit was stopped before this part ended")


@dataclass
class Part:
    title: str
    usual_seconds: float
    """On a GPU. The earlier parts leave it this much."""
    do: Callable[[Clock], Iterator[Json]]
    """Gives what it has found so far, and last of all its verdict."""


@dataclass
class Kit:
    runner: Runner
    clock: Clock
    folder: Path | None
    only: list[str]
    """The groups that the user asked for. With none, all are run."""
    wanted_tests: str
    require_gpu: bool
    machine: Machine = field(default_factory=Machine)
    photographs: Json | None = None

    def run(self) -> Iterator[Json]:
        """The results so far, as each part starts, after each test, and at the end."""
        waiting, ended = self.parts(), list[Json]()
        while waiting:
            part = waiting.pop(0)
            print(f"[{self.clock.spent():3.0f} s] {part.title}: ", end="", flush=True)
            clock = self.clock.share(part.usual_seconds, reserved=sum(later.usual_seconds for later in waiting))
            for found in self.attempt(part, clock):
                entry = {
                    "title": part.title,
                    **({} if "status" in found else UNFINISHED),
                    **found,
                    "seconds": clock.spent(),
                }
                yield self.results([*ended, entry], waiting, finished=False)
            print(": ".join(filter(None, [entry["status"], entry["why"]])), flush=True)
            ended.append(entry)
        yield self.results(ended, [], finished=True)

    def parts(self) -> list[Part]:
        groups, suite = self.only or GROUPS, Suite(self.runner, self.wanted_tests)
        comparisons = [each for each in COMPARISONS if each.group in groups]
        parts = [Part("Machine", 140, self.examine)]
        if any(each.reads_photographs() for each in comparisons):
            parts.append(Part("Photographs", 40, self.prepare))
        if "tests" in groups:
            parts.append(Part("Tests", 200, lambda clock: suite.test(clock, self.on_gpu())))
        parts += [Part(each.title, each.usual_seconds(), partial(self.compare, each)) for each in comparisons]
        if "sanitizer" in groups:
            parts.append(Part("Sanitizer", 60, lambda clock: sanitize(suite, clock, self.on_gpu())))
        return parts

    def attempt(self, part: Part, clock: Clock) -> Iterator[Json]:
        found: Json = {}
        yield found
        try:
            for found in part.do(clock):
                yield found
        except Failure as failure:
            yield found | failed(str(failure))
        except Exception as error:
            yield found | failed(f"the kit's script raised {error!r}", traceback.format_exc().splitlines())
        if self.only and found.get("status") == "skipped":
            yield failed(f"--only asks for it, but {found['why']}")

    def results(self, parts: list[Json], waiting: list[Part], finished: bool) -> Json:
        return {
            "on_gpu": self.on_gpu(),
            "finished": finished,
            "passed": finished and all(part["status"] != "failed" for part in parts),
            "seconds": self.clock.spent(),
            "machine": asdict(self.machine),
            "photographs": self.photographs,
            "parts": parts,
            "not_started": [part.title for part in waiting],
            "goals": goals(parts) if self.on_gpu() else [],
        }

    def on_gpu(self) -> bool:
        return self.machine.gpu is not None

    def examine(self, clock: Clock) -> Iterator[Json]:
        yield self.machine.examine(self.runner, clock, self.require_gpu)

    def prepare(self, clock: Clock) -> Iterator[Json]:
        count = (2048 if self.folder else 1024) if self.on_gpu() else 48
        limits = json.dumps({"count": count, "seconds": 10})
        arguments = ["choose", limits, str(self.folder)] if self.folder else ["draw", limits]
        outcome = self.runner.program("photographs", [self.runner.measure, *arguments], clock.limit(70))
        if chosen := outcome.answer():
            self.photographs = {**chosen, "folder": self.folder and str(self.folder)}
        yield verdict(outcome)

    def compare(self, comparison: Comparison, clock: Clock) -> Iterator[Json]:
        if comparison.reads_photographs() and not self.photographs:
            yield skipped("it reads the photographs, whose part failed")
        elif absent := [package for package in comparison.needs() if package in self.machine.absent]:
            yield skipped(f"{absent[0]} cannot be imported ({self.machine.absent[absent[0]]})")
        else:
            yield compare(comparison, self.machine, self.runner, clock)
