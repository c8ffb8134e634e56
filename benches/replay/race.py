"""Times pinfeed's replay buffer against Python's, and an old buffer against a fresh one.

An item is a stack of 4 frames of 84 by 84, an action and a reward. Every buffer is full at 100,000
items and prioritised, and gives 8 samples per insert in batches of 256. The learner does nothing
but take a batch and send back its priorities.

A contender is a process that fills its buffer and prints `ready`. It answers each line, a number of
batches, with the seconds that they took, and sleeps in between. So contenders can take turns.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import atari
from workload import compress, read_observations

HERE = Path(__file__).parent
AGE = 150_000
Command = list[str | Path]
# glibc then keeps the memory of pickled batches, where it would fault in new pages for each.
PYTHON = ["env", f"MALLOC_MMAP_THRESHOLD_={32 << 20}", f"MALLOC_TRIM_THRESHOLD_={256 << 20}", sys.executable]


@contextmanager
def contender(command: Command) -> Iterator[Callable[[int], float]]:
    """Starts `command`, and gives a function from a number of batches to batches a second."""
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:

        def answer() -> str:
            if not process.stdout or not (line := process.stdout.readline()):
                sys.exit(f"`{' '.join(map(str, command))}` ended without an answer")
            return line

        def rate(batches: int) -> float:
            print(batches, file=process.stdin, flush=True)
            return batches / float(answer())

        answer()
        yield rate


def print_table(rates: dict[str, list[float]]) -> None:
    """The last column is the median, over the rounds, of the first contender's rate over this one's."""
    reference = next(iter(rates))
    print(f"| Contender | Batches a second | Range | {reference}, relative |\n|---|--:|--:|--:|")
    for name, own in rates.items():
        ratio = statistics.median(theirs / ours for theirs, ours in zip(rates[reference], own, strict=True))
        print(f"| {name} | {statistics.median(own):.0f} | {min(own):.0f} to {max(own):.0f} | {ratio:.2f} |")


def rivals(binary: Path, frames: Path) -> dict[str, Command]:
    return {
        "pinfeed, LZ4": [binary, "lz4", frames, "84"],
        "Python processes, queues": [*PYTHON, HERE / "processes.py", "queues", frames],
        "Python processes, shared memory": [*PYTHON, HERE / "processes.py", "shared", frames],
        "numpy in one process, LZ4": [*PYTHON, HERE / "one_process.py", "lz4", frames],
        "numpy in one process, uncompressed": [*PYTHON, HERE / "one_process.py", "raw", frames],
        "pinfeed, uncompressed": [binary, "raw", frames, "84"],
    }


def race(commands: dict[str, Command], rounds: int, seconds: float) -> None:
    with ExitStack() as stack:
        contenders = {name: stack.enter_context(contender(command)) for name, command in commands.items()}
        batches = {name: round(rate(32) * seconds) for name, rate in contenders.items()}
        rates: dict[str, list[float]] = {name: [] for name in commands}
        for _ in range(rounds):
            for name, rate in contenders.items():
                rates[name].append(rate(batches[name]))
    print_table(rates)


def age(command: Command, rounds: int, seconds: float) -> None:
    """Each round's fresh buffer is a new process, so that its allocator is fresh too."""
    rates: dict[str, list[float]] = {"fresh": [], f"after {AGE:,} batches": []}
    with contender(command) as old:
        batches = round(old(AGE) * seconds)
        for _ in range(rounds):
            with contender(command) as fresh:
                for own, rate in zip(rates.values(), (fresh, old), strict=True):
                    own.append(rate(batches))
    print_table(rates)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("test", choices=["rivals", "ageing"])
    parser.add_argument("binary", type=Path, help="the release build of benches/src/bin/replay.rs")
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--seconds", type=float, default=1.0, help="roughly, of each turn")
    parser.add_argument("--shrink", type=int, choices=[1, 2, 4], default=1, help="of the frames' side, for ageing")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        frames, played = Path(folder) / "frames.u8", atari.play()
        if options.test == "rivals":
            played.tofile(frames)
            ratio = statistics.harmonic_mean([row.size / len(compress(row)) for row in read_observations(frames)])
            print(f"The observations compress {ratio:.1f} to 1.\n")
            race(rivals(options.binary, frames), options.rounds, options.seconds)
        else:
            played[:, :: options.shrink, :: options.shrink].tofile(frames)
            age([options.binary, "lz4", frames, str(84 // options.shrink)], options.rounds, options.seconds)


if __name__ == "__main__":
    main()
