#!/usr/bin/env python3
"""Tests pinfeed on this machine's GPU, and measures how well it and other loaders feed a model.

It needs Python 3.10 or later, an NVIDIA driver and PyTorch's wheel, and ends within 8 minutes.
Without a GPU it runs shortened on the CPU. The exit status is 1 if any part failed.
"""

import argparse
import json
import signal
import sys
import tempfile
from pathlib import Path

from gpukit import table
from gpukit.machine import find_wheel
from gpukit.parts import Kit
from gpukit.process import Clock, Failure

BUNDLE = Path(__file__).resolve().parent


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", nargs="?", type=Path, help="JPEG photographs, at any depth (default: draw some)")
    parser.add_argument("--out", type=Path, default=Path("gpu-kit.json"), help="the results (default: %(default)s)")
    parser.add_argument("--python", help="a Python that has torch (default: look along the PATH)")
    arguments = parser.parse_args()
    if arguments.folder:
        arguments.folder = arguments.folder.expanduser().absolute()
        if not arguments.folder.is_dir():
            parser.error(f"{arguments.folder} is not a folder")
    return arguments


def main() -> int:
    arguments, clock = parse_arguments(), Clock()
    if not (BUNDLE / "bundle.json").exists():
        raise Failure("this is the kit's source; `make gpu-kit` packs the bundle to run")
    bundle = json.loads((BUNDLE / "bundle.json").read_text())
    wheel = find_wheel(bundle["torch"], arguments.python, clock)

    with tempfile.TemporaryDirectory(prefix="pinfeed-gpu-kit-") as scratch:
        kit = Kit(BUNDLE, wheel, Path(scratch), arguments.folder, clock)
        # Written after each part, so that a machine that is taken away leaves what it has measured.
        for results in kit.run():
            arguments.out.write_text(json.dumps({"bundle": bundle, **results}, indent=1) + "\n")
    print(f"\n{table.render(bundle, results)}\n\nThe full results are in {arguments.out}.")
    return int(any(part["status"] == "failed" for part in results["parts"]))


if __name__ == "__main__":
    # As an exception, this also ends the part that is running.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("error: terminated"))
    try:
        sys.exit(main())
    except (Failure, OSError) as error:
        sys.exit(f"error: {error}")
