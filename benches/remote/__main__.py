"""The command line."""

import argparse
import os
import tempfile
from pathlib import Path

from compare.data import Data

from . import __doc__ as description
from . import proxy, s3
from .checks import CHECKS, Rig


def main() -> None:
    cores = len(os.sched_getaffinity(0))
    parser = argparse.ArgumentParser("remote", description=description)
    parser.add_argument("--data", type=Path, required=True, help="JPEG photographs: one flat folder, or class folders")
    parser.add_argument("--pinfeed", type=Path, required=True)
    parser.add_argument("--cache", type=Path, required=True, help="where the prepared data is kept")
    parser.add_argument("--only", nargs="+", choices=CHECKS, default=list(CHECKS), help="default: all")
    parser.add_argument("--rounds", type=int, default=3, help="runs of each loader (default: 3)")
    parser.add_argument("--rival-workers", type=int, nargs="+", default=[cores, 2 * cores], help="each is tried")
    arguments = parser.parse_args()

    os.environ["HF_HUB_OFFLINE"] = os.environ["LITDATA_DISABLE_VERSION_CHECK"] = "1"
    tree = Data(arguments.data, arguments.cache, cores).tree()
    with (
        tempfile.TemporaryDirectory(dir=arguments.cache) as scratch,
        s3.running(os.environ["PINFEED_MINIO"], Path(scratch)) as server,
        proxy.before(server.port) as before,
    ):
        server.make_bucket("bench", is_public=True)
        rig = Rig(
            arguments.pinfeed.resolve(), tree, Path(scratch), server, before, arguments.rounds, arguments.rival_workers
        )
        print("| Check | Measured |\n|---|---|")
        for name in arguments.only:
            for what, measured in CHECKS[name](rig):
                print(f"| {what} | {measured} |", flush=True)


if __name__ == "__main__":
    main()
