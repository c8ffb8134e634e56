"""The command line."""

import argparse
import tempfile
from pathlib import Path

from . import __doc__ as description
from .checks import CHECKS, Rig
from .corpus import Corpus


def main() -> None:
    parser = argparse.ArgumentParser("text", description=description)
    parser.add_argument(
        "--data", type=Path, required=True, help="a folder of .txt, .rst and .pod files, which may be in gzip"
    )
    parser.add_argument("--tokenizer", type=Path, required=True, help="GPT-2's tokenizer.json")
    parser.add_argument("--pinfeed", type=Path, required=True)
    parser.add_argument("--cache", type=Path, required=True, help="where the prepared data is kept meanwhile")
    parser.add_argument("--only", nargs="+", choices=CHECKS, default=list(CHECKS), help="default: all")
    parser.add_argument("--rounds", type=int, default=3, help="runs of each loader (default: 3)")
    arguments = parser.parse_args()

    arguments.cache.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=arguments.cache) as scratch:
        corpus = Corpus(arguments.data, Path(scratch))
        rig = Rig(corpus, arguments.tokenizer, arguments.pinfeed.resolve(), arguments.rounds)
        print(f"{len(corpus.texts):,} documents, {len(corpus.lines) / 1e6:.0f} MB as JSON Lines")
        print("\n| Check | Measured |\n|---|---|")
        for name in arguments.only:
            for what, measured in CHECKS[name](rig):
                print(f"| {what} | {measured} |", flush=True)


if __name__ == "__main__":
    main()
