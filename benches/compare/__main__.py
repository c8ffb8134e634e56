"""The command line, and the order of the runs."""

import argparse
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

from . import __doc__ as description
from . import chart, machine, tables
from .data import Data
from .plan import COMPARISONS, Run
from .results import Comparison, Results
from .runner import BENCHES, Runner

FAIR_EPOCH = 2000


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def parse_arguments() -> argparse.Namespace:
    root = BENCHES.parent
    parser = argparse.ArgumentParser("compare", description=description)
    parser.add_argument("--data", type=Path, help="JPEG photographs: one flat folder, or class folders")
    parser.add_argument("--only", nargs="+", choices=COMPARISONS, default=list(COMPARISONS), help="default: all")
    parser.add_argument("--rounds", type=positive, default=5, help="runs of each loader (default: 5)")
    parser.add_argument("--epochs", type=positive, default=1, help="multiplies every run's timed epochs")
    parser.add_argument("--peer-workers", type=positive, help="use this count, and search for no better one")
    parser.add_argument("--pinfeed", type=Path, default=root / "target/release/pinfeed")
    parser.add_argument("--ffcv-python", type=Path, help="a Python that has FFCV; without one, FFCV is left out")
    parser.add_argument("--cache", type=Path, default=root / "target/bench", help="where the prepared data is kept")
    parser.add_argument("--results", type=Path, default=BENCHES / "results.json")
    parser.add_argument("--page", type=Path, default=root / "docs/performance.md")
    parser.add_argument("--chart", type=Path, default=root / "docs/speed.svg", help="an .svg or a .png")
    return parser.parse_args()


def python_with_ffcv(python: Path | None) -> Path | None:
    if python and python.exists() and subprocess.run([python, "-c", "import ffcv"], check=False).returncode == 0:
        return python
    print("note: FFCV is not installed, so it is left out of the comparisons", file=sys.stderr)
    return None


def measure(arguments: argparse.Namespace, results: Results) -> None:
    data = Data(arguments.data, arguments.cache, cores=len(os.sched_getaffinity(0)))
    if data.files < FAIR_EPOCH:
        print(f"note: {data.files} files are too few for a fair figure, which needs {FAIR_EPOCH}", file=sys.stderr)
    python, ffcv_python = Path(sys.executable), python_with_ffcv(arguments.ffcv_python)
    runner = Runner(arguments.pinfeed.resolve(), python, ffcv_python, data, arguments.epochs)
    hardware, versions = machine.hardware(), machine.versions(runner.pinfeed, python, ffcv_python)
    best_workers = results.best_workers.setdefault(hardware, {})

    def at_its_best(run: Run) -> Run:
        if run.is_ours or run.workers is not None:
            return run
        if not arguments.peer_workers and run.name not in best_workers:
            best_workers[run.name] = runner.best_worker_count(run)
        return replace(run, workers=arguments.peer_workers or best_workers[run.name])

    for name in arguments.only:
        runs = [at_its_best(run) for run in COMPARISONS[name](data) if runner.can_run(run)]
        comparison = Comparison(hardware, versions, data.files, data.mean_pixels)
        for round_number in range(1, arguments.rounds + 1):
            print(f"{name}, round {round_number} of {arguments.rounds}", file=sys.stderr)
            for run in runs:
                comparison.runs.setdefault(run.name, []).append(runner.measure(run))
            # After each whole round, so that an interrupted comparison keeps what it has.
            results.comparisons[name] = comparison
            results.save(arguments.results)


def main() -> None:
    arguments = parse_arguments()
    results = Results.load(arguments.results)
    if arguments.data:
        measure(arguments, results)
    if not results.comparisons:
        sys.exit(f"{arguments.results} holds no results; give --data to measure some")
    tables.write(results, arguments.page)
    if "train" in results.comparisons:
        chart.draw(results.comparisons["train"], arguments.chart)
    print(f"{tables.sections(results)['goals']}\n\nAll tables are in {arguments.page}.")


if __name__ == "__main__":
    main()
