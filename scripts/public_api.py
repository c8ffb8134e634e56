"""Describe all that `pinfeed` exports as one crate, for cargo-semver-checks. `make semver` runs it.

The facade only re-exports, and the tool does not look across crates. So this joins the rustdoc JSON of the
workspace's crates. An item is then known by its path in `pinfeed`, and may move between the crates below.
"""

import argparse
import json
import os
import subprocess
from pathlib import Path
from typing import Any

FACADE = "pinfeed"
# The keys under which rustdoc gives items' numbers.
ID_KEYS = {"id", "root", "items", "impls", "implementations", "fields", "variants", "tuple"}

Crate = dict[str, Any]


def document(checkout: Path, target_dir: Path) -> list[Crate]:
    """The rustdoc JSON of the facade and then of each crate of ours below it, with every feature."""
    tree = ["cargo", "tree", f"--package={FACADE}", "--all-features", "--edges=normal", "--prefix=none"]
    lines = subprocess.check_output(tree, cwd=checkout, text=True).splitlines()
    names = list(dict.fromkeys(line.split()[0] for line in lines if line.startswith(FACADE)))
    # The output is not stable in Rust yet. Given to cargo itself, the variable would have it build everything again.
    target_dir.mkdir(parents=True, exist_ok=True)
    rustdoc = target_dir / "json-rustdoc"
    flags = "-Zunstable-options --output-format=json --document-private-items --document-hidden-items --cap-lints=allow"
    rustdoc.write_text(f'#!/bin/sh\nRUSTC_BOOTSTRAP=1 exec rustdoc "$@" {flags}\n')
    rustdoc.chmod(0o755)
    outputs = [target_dir / "doc" / f"{name.replace('-', '_')}.json" for name in names]
    for output in outputs:
        output.unlink(missing_ok=True)
    # With tch's `doc-only`, neither revision needs a libtorch.
    command = ["cargo", "doc", "--quiet", "--no-deps", "--lib", "--all-features", "--features=tch/doc-only"]
    command += [f"--target-dir={target_dir}", *(f"--package={name}" for name in names)]
    subprocess.run(command, cwd=checkout, env=os.environ | {"RUSTDOC": str(rustdoc)}, check=True)
    return [json.loads(output.read_text()) for output in outputs]


def renumbered(value: Any, number: Any, holds_ids: bool = False) -> Any:
    """`value`, with `number` applied to each item's number in it."""
    if isinstance(value, dict):
        return {
            key: {} if key == "links" else renumbered(inner, number, key in ID_KEYS) for key, inner in value.items()
        }
    if isinstance(value, list):
        return [renumbered(inner, number, holds_ids) for inner in value]
    return number(value) if holds_ids and type(value) is int else value


def join(crates: list[Crate]) -> Crate:
    """One crate with the items of all, whose root is that of the first."""
    numbers: dict[object, int] = {}
    joined: Crate = crates[0] | {"index": {}, "paths": {}, "external_crates": {}}
    for place, crate in enumerate(crates):

        def number(old: int | str, place: int = place, paths: Crate = crate["paths"]) -> int:
            # Each crate numbers items in its own way, and all agree on the path of an item's definition.
            known = paths.get(str(old))
            return numbers.setdefault((*known["path"], known["kind"]) if known else (place, int(old)), len(numbers))

        if place == 0:
            joined["root"] = number(crate["root"])
        for old, item in crate["index"].items():
            if item["crate_id"] == 0 or str(number(old)) not in joined["index"]:
                joined["index"][str(number(old))] = renumbered(item, number) | {"crate_id": min(item["crate_id"], 1)}
        for old, known in crate["paths"].items():
            joined["paths"][str(number(old))] = known | {"crate_id": int(not known["path"][0].startswith(FACADE))}
    joined["external_crates"]["1"] = next(iter(crates[0]["external_crates"].values()))
    return joined


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("output", type=Path, help="the JSON file to write")
    parser.add_argument("--target-dir", type=Path, required=True)
    arguments = parser.parse_args()
    arguments.output.write_text(json.dumps(join(document(arguments.checkout, arguments.target_dir.resolve()))))


if __name__ == "__main__":
    main()
