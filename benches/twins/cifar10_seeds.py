"""Train on CIFAR-10 through pinfeed and through PyTorch, in turns, with several seeds.

Other options, such as --epochs, go to both programs. Exits with 1 if the mean accuracies differ by more than
three standard errors.
"""

import argparse
import math
import os
import re
import subprocess
import sys
import time
from pathlib import Path
from statistics import mean, stdev, variance
from typing import NamedTuple

import torch

STANDARD_ERRORS = 3


class Run(NamedTuple):
    accuracy: float
    # By the program's own clock, from opening the data to the accuracy. It leaves out Python's imports.
    seconds: float
    process_seconds: float


def run(command: list[str], environment: dict[str, str]) -> tuple[str, Run]:
    """The first line that the program prints, which names its device, and its result."""
    start = time.perf_counter()
    process = subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True, check=False)
    result = re.search(r"^accuracy (\S+)% in (\S+) s$", process.stdout, re.MULTILINE)
    if process.returncode != 0 or result is None:
        sys.exit(f"{process.stdout}{command} ended with {process.returncode}")
    return process.stdout.splitlines()[0], Run(float(result[1]), float(result[2]), time.perf_counter() - start)


def summarise(name: str, runs: list[Run]) -> None:
    accuracies, seconds, process_seconds = zip(*runs, strict=True)
    print(
        f"{name}: accuracy {mean(accuracies):.2f}% (deviation {stdev(accuracies):.2f}, "
        f"{min(accuracies):.2f} to {max(accuracies):.2f}) in {mean(seconds):.2f} s "
        f"({min(seconds):.2f} to {max(seconds):.2f}); whole process {mean(process_seconds):.2f} s"
    )


def agree(ours: list[float], theirs: list[float]) -> bool:
    difference = mean(ours) - mean(theirs)
    error = math.sqrt((variance(ours) + variance(theirs)) / len(ours))
    within = abs(difference) <= STANDARD_ERRORS * error
    verdict = "within" if within else "outside"
    print(f"pinfeed less PyTorch: {difference:+.2f} points, standard error {error:.2f}: {verdict} seed noise")
    return within


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("program", type=Path, help="the built cifar10 example")
    parser.add_argument("data", type=Path, help="cifar-10-batches-py, or a folder with class folders in train and test")
    parser.add_argument("--seeds", type=int, default=5, help="how many runs of each")
    arguments, options = parser.parse_known_args()
    if arguments.seeds < 2:
        parser.error("a spread needs --seeds of 2 or more")
    if not arguments.program.is_file():
        parser.error(f"{arguments.program} is not a program; build the cifar10 example")

    # Both sides run on the libtorch of this Python.
    libraries = [str(Path(torch.__file__).parent / "lib"), os.environ.get("LD_LIBRARY_PATH", "")]
    environment = os.environ | {"LD_LIBRARY_PATH": ":".join(filter(None, libraries))}
    programs = {
        "pinfeed": [str(arguments.program.absolute())],
        "PyTorch": [sys.executable, str(Path(__file__).with_name("cifar10.py"))],
    }
    runs: dict[str, list[Run]] = {name: [] for name in programs}
    for seed in range(arguments.seeds):
        for name, program in programs.items():
            setting, result = run([*program, str(arguments.data), "--seed", str(seed), *options], environment)
            runs[name].append(result)
            times = f"{result.seconds:.2f} s; whole process {result.process_seconds:.2f} s"
            print(f"seed {seed}, {name}: accuracy {result.accuracy:.2f}% in {times}; {setting}", flush=True)

    print()
    for name in programs:
        summarise(name, runs[name])
    sys.exit(not agree(*([result.accuracy for result in runs[name]] for name in programs)))


if __name__ == "__main__":
    main()
