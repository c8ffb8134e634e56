"""The command line."""

import argparse
import tempfile
from pathlib import Path

from . import __doc__ as description
from .checks import CHECKS, Rig


def main() -> None:
    parser = argparse.ArgumentParser("sound", description=description)
    parser.add_argument("--data", type=Path, required=True, help="a folder with WAV and FLAC files below it")
    parser.add_argument("--pinfeed", type=Path, required=True, help="the program in benches/src/bin/sound.rs")
    parser.add_argument("--cache", type=Path, required=True, help="where the FLAC files for the race are kept")
    parser.add_argument("--only", nargs="+", choices=CHECKS, default=list(CHECKS), help="default: all")
    parser.add_argument("--rounds", type=int, default=3, help="runs of each loader (default: 3)")
    arguments = parser.parse_args()

    files = sorted(path for path in arguments.data.rglob("*") if path.suffix.lower() in {".wav", ".flac"})
    if not files:
        parser.error(f"there is no WAV or FLAC file below {arguments.data}")
    arguments.cache.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=arguments.cache) as scratch:
        rig = Rig(files, arguments.pinfeed, Path(scratch), arguments.rounds)
        print("| Check | Measured |\n|---|---|")
        for name in arguments.only:
            for what, measured in CHECKS[name](rig):
                print(f"| {what} | {measured} |", flush=True)


if __name__ == "__main__":
    main()
