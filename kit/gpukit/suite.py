"""Running the backend's tests, each in a process of its own, so that a crash or a hang loses no other."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from .clock import Clock
from .process import NO_TIME, Failure, Json, Outcome
from .runner import Runner
from .verdict import failed, passed, verdict

# A control omits one of pinfeed's waits, and passes only if it then sees wrong bytes.
CONTROL = "without_"

# The tests that launch pinfeed's kernels, less those that race, capture, exit or stall on purpose.
LAUNCHES_KERNELS = re.compile("backends::|resident::|values::|idle_gpu")
UNFIT_FOR_SANITIZER = re.compile(f"{CONTROL}|graph|exit|timeout")

# A test's seconds: what is kept back for it, what it gets while any time is left, and its limit.
RESERVED, LEAST, MOST = 3, 20, 60


@dataclass
class Suite:
    runner: Runner
    wanted: str
    """What a test's name must contain."""

    def test(self, clock: Clock, on_gpu: bool) -> Iterator[Json]:
        # Listed on the CPU too, so that a bundle that would waste a GPU's time fails its rehearsal.
        names = self.gpu_tests(clock)
        if not any(CONTROL in name for name in names):
            raise Failure(
                f"no GPU test is a control, with `{CONTROL}` in its name, so their passing would prove nothing"
            )
        kernel_tests(names)
        if not on_gpu:
            names = [name for name in self.listed([], clock) if name.endswith("::cpu")]
        yield from self.run_each(names, clock, self.run_plainly)

    def gpu_tests(self, clock: Clock) -> list[str]:
        return self.listed(["--ignored"], clock)

    def listed(self, options: list[str], clock: Clock) -> list[str]:
        outcome = self.runner.program("list of tests", [self.runner.tests, "--list", *options], clock.limit(MOST))
        if outcome.failure:
            raise Failure("; ".join([f"listing the tests: {outcome.failure}", *outcome.log()[-1:]]))
        return re.findall(r"^(\S+): test$", outcome.output, re.MULTILINE)

    def command(self, name: str) -> list[str | Path]:
        # What the harness captures is lost in a crash or a hang.
        return [self.runner.tests, name, "--exact", "--include-ignored", "--nocapture"]

    def run_plainly(self, name: str, seconds: float) -> Outcome:
        return self.runner.program(f"test {name}", self.command(name), seconds)

    def run_each(self, names: list[str], clock: Clock, run: Callable[[str, float], Outcome]) -> Iterator[Json]:
        """The part as it stands after each test. One at a time, as another's work on the GPU could hide a race."""
        names = [name for name in names if self.wanted in name]
        if not names:
            raise Failure(f"there is no test to run with `{self.wanted}` in its name" if self.wanted else "no test ran")
        tests, details = dict.fromkeys(names, "not run"), dict[str, Json]()
        for done, name in enumerate(names, 1):
            outcome = run(name, clock.share(LEAST, RESERVED * (len(names) - done)).limit(MOST))
            if outcome.failure == NO_TIME:
                break
            if not outcome.failure and not one_test_passed(outcome.output):
                outcome.failure = "it ended with status 0, but did not report that the test passed"
            tests[name] = "FAILED" if outcome.failure else "ok"
            details[name] = {**verdict(outcome), "seconds": outcome.seconds}
            yield {"tests": tests, "details": details}
        yield {**summary(tests, details), "tests": tests, "details": details}


def kernel_tests(names: list[str]) -> list[str]:
    """Those for the sanitizer."""
    if chosen := [name for name in names if LAUNCHES_KERNELS.search(name) and not UNFIT_FOR_SANITIZER.search(name)]:
        return chosen
    raise Failure(f"no GPU test is fit for the sanitizer, with `{LAUNCHES_KERNELS.pattern}` in its name")


def one_test_passed(output: str) -> bool:
    """By the last summary, as a test that runs itself again in a child prints the child's too."""
    return re.findall(r"^test result: (\w+\. \d+) passed", output, re.MULTILINE)[-1:] == ["ok. 1"]


def summary(tests: dict[str, str], details: dict[str, Json]) -> Json:
    failures = [each for each in details.values() if each["status"] == "failed"]
    faults = [f"{len(failures)} of {len(tests)} tests failed"] if failures else []
    if len(details) < len(tests):
        faults.append(
            f"time ran out before {len(tests) - len(details)} of {len(tests)} tests; see --only and --minutes"
        )
    return failed(", and ".join(faults), failures[0]["log"] if failures else None) if faults else passed()
