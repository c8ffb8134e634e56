"""Running one comparison of `plan.py`, and working out its shares."""

import json
import statistics

from .clock import Clock
from .machine import Machine, free_shared_memory
from .plan import CEILING, PICTURE_BYTES, Comparison
from .process import Json
from .runner import Runner
from .verdict import failed, verdict

# DataLoader's default `prefetch_factor`. Each of these batches waits in /dev/shm.
BATCHES_A_WORKER = 2


def compare(comparison: Comparison, machine: Machine, runner: Runner, clock: Clock) -> Json:
    job, shortage = comparison.job(machine.cores, machine.gpu), None
    if comparison.loader == "DataLoader":
        workers, shortage = fit_shared_memory(machine.cores, job["batch_size"])
        if shortage and not workers:
            return failed(shortage)
        job = comparison.job(workers, machine.gpu)

    seconds = clock.limit(30 + 2 * comparison.usual_seconds())
    if comparison.loader == "pinfeed":
        outcome = runner.program(comparison.title, [runner.measure, "time", json.dumps(job)], seconds)
    else:
        outcome = runner.python(comparison.title, "peers", [json.dumps(job)], seconds)

    runs = with_shares(outcome.answers(), comparison.labels())
    if not outcome.failure and len(runs) != len(job["runs"]):
        outcome.failure = f"it gave {len(runs)} of {len(job['runs'])} results"
    untimed = [f"the run `{run['label']}` timed nothing" for run in runs if not run["steps_per_s"]]
    # A DataLoader that is short of workers is no fair rival, so its figures are kept but do not pass.
    outcome.failure = "; ".join(filter(None, [outcome.failure, *untimed, shortage]))
    return {**verdict(outcome), **{key: job[key] for key in ("work", "loader", "batch_size")}, "runs": runs}


def fit_shared_memory(cores: int, batch_size: int) -> tuple[int, str | None]:
    """How many workers' batches /dev/shm holds and, if that is not one a core, what to tell the user."""
    free, a_worker = free_shared_memory(), BATCHES_A_WORKER * batch_size * PICTURE_BYTES
    workers = free // a_worker
    if workers >= cores:
        return cores, None
    sizes = f"/dev/shm has {free / 1e6:,.0f} MB free, and DataLoader needs {cores * a_worker / 1e6:,.0f} MB"
    consequence = f"it had only {workers}" if workers else "it was not run"
    return workers, f"{sizes} for {cores} workers, so {consequence}; enlarge it, as with `docker run --shm-size`"


def with_shares(answers: list[Json], labels: dict[str, str]) -> list[Json]:
    """Each run with its speed, and that as a share of the mean of the ceiling's runs, which come first."""
    runs = [{**run, "label": labels[run["feed"]], "steps_per_s": speed(run)} for run in answers]
    ceilings = [run["steps_per_s"] for run in runs if run["feed"] == CEILING]
    return [{**run, "share": run["steps_per_s"] / statistics.fmean(ceilings)} for run in runs]


def speed(run: Json) -> float:
    """0 for copies that the driver could not time."""
    return float(run["steps"] / run["seconds"]) if run["seconds"] else 0.0
