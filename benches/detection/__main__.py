"""The command line."""

import argparse
import tempfile
from pathlib import Path

from . import __doc__ as description
from .fidelity import fidelity
from .races import Rig, opening, recipes

CHECKS = {"fidelity": fidelity, "recipes": recipes, "opening": opening}


def main() -> None:
    parser = argparse.ArgumentParser("detection", description=description)
    parser.add_argument(
        "--data", type=Path, required=True, help="it holds annotations/instances_val2017.json and val2017"
    )
    parser.add_argument("--split", default="val2017", help="another split than val2017")
    parser.add_argument("--program", type=Path, required=True, help="benches/src/bin/detection.rs, built")
    parser.add_argument("--cache", type=Path, required=True, help="where the large files are kept meanwhile")
    parser.add_argument("--only", nargs="+", choices=CHECKS, default=list(CHECKS), help="default: all")
    parser.add_argument("--rounds", type=int, default=3, help="runs of each side (default: 3)")
    arguments = parser.parse_args()

    file = arguments.data / "annotations" / f"instances_{arguments.split}.json"
    if not file.is_file():
        parser.error(f"{file} is missing; DATA must be a COCO folder")
    arguments.cache.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=arguments.cache) as scratch:
        images = arguments.data / arguments.split
        rig = Rig(file, images, arguments.program.resolve(), Path(scratch), arguments.rounds)
        print("| Check | Measured |\n|---|---|")
        for name in arguments.only:
            for what, measured in CHECKS[name](rig):
                print(f"| {what} | {measured} |", flush=True)


if __name__ == "__main__":
    main()
