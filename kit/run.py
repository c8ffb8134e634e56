#!/usr/bin/env python3
"""Tests pinfeed on this machine's GPU, and measures how well it and other loaders feed a model.

It needs Python 3.10 or later, an NVIDIA driver and PyTorch's wheel. Without a GPU it runs shortened
on the CPU. The exit status is 1 if any part failed.
"""

import argparse
import json
import signal
import sys
import tempfile
from pathlib import Path

from gpukit import table
from gpukit.clock import Clock
from gpukit.parts import GROUPS, Kit
from gpukit.process import Failure
from gpukit.results import NAME, ResultFiles
from gpukit.runner import Runner
from gpukit.wheel import find_wheel

BUNDLE = Path(__file__).resolve().parent

# Kept back from the parts, to end the last process and clear up.
CLOSING_SECONDS = 10


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("folder", nargs="?", type=Path, help="JPEG photographs, at any depth (default: draw some)")
    add("--out", default=NAME, help="the results, or a folder for them; the logs go beside (default: %(default)s)")
    add("--python", help="a Python that has torch (default: look along the PATH)")
    add("--only", type=groups, action="extend", default=[], metavar="PARTS", help=f"some of {','.join(GROUPS)}")
    add("--tests", default="", metavar="TEXT", help="run only the tests that have this in their names")
    add("--require-gpu", action="store_true", help="fail without a GPU, and never run on the CPU")
    add("--minutes", type=at_least_one, default=9.5, help="the time in which the kit ends (default: %(default)s)")
    add("--limit", type=at_least_one, metavar="SECONDS", help="the limit of every process (default: each has its own)")
    arguments = parser.parse_args()
    if arguments.folder:
        arguments.folder = arguments.folder.expanduser().absolute()
        if not arguments.folder.is_dir():
            parser.error(f"{arguments.folder} is not a folder")
    return arguments


def groups(text: str) -> list[str]:
    for name in text.split(","):
        if name not in GROUPS:
            raise argparse.ArgumentTypeError(f"`{name}` is not one of {', '.join(GROUPS)}")
    return text.split(",")


def at_least_one(text: str) -> float:
    if not float(text) >= 1:
        raise argparse.ArgumentTypeError(f"{text} is not 1 or more")
    return float(text)


def main() -> int:
    arguments = parse_arguments()
    clock = Clock(60 * arguments.minutes - CLOSING_SECONDS, arguments.limit)
    if not (BUNDLE / "bundle.json").exists():
        raise Failure("this is the kit's source; `make gpu-kit` packs the bundle to run")
    bundle = json.loads((BUNDLE / "bundle.json").read_text())

    with tempfile.TemporaryDirectory(prefix="pinfeed-gpu-kit-") as name:
        scratch, logs = Path(name), Path(name, "logs")
        logs.mkdir()
        files = ResultFiles(arguments.out, logs)
        try:
            runner = Runner(BUNDLE, find_wheel(bundle["torch"], arguments.python, clock, logs), scratch, logs)
            kit = Kit(runner, clock, arguments.folder, arguments.only, arguments.tests, arguments.require_gpu)
            for results in kit.run():
                text = table.render(bundle, results)
                (logs / "table.txt").write_text(f"{text}\n", encoding="utf-8", errors="replace")
                files.save({"bundle": bundle, "arguments": sys.argv[1:], **results})
        finally:
            files.save_logs()
    print(f"\n{text}\n\nThe full results are in {files.json}, and the logs in {files.archive}.")
    return int(not results["passed"])


if __name__ == "__main__":
    # As an exception, this also saves the log of the process that is running.
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda *_: sys.exit("error: terminated"))
    try:
        sys.exit(main())
    except (Failure, OSError) as error:
        sys.exit(f"error: {error}")
