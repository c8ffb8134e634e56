"""Builds the kit's programs and packs the bundle. `make gpu-kit` runs this."""

import argparse
import json
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

KIT = Path(__file__).resolve().parent
NAME = "pinfeed-gpu-kit"
MAX_BYTES = 48_000_000

# The names of cargo's targets, and of the programs in the bundle.
PROGRAMS = {"measure": "measure", "tensors": "tests"}


def build(profile: str, selection: list[str], folder: Path) -> str:
    """Puts the stripped programs in `folder`, and gives their version."""
    targets = ["--bin", "measure", "--test", "tensors"]
    command = ["cargo", "build", "--profile", profile, *selection, *targets, "--message-format=json-render-diagnostics"]
    messages = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.splitlines()
    built = {message["target"]["name"]: message for message in map(json.loads, messages) if message.get("executable")}
    folder.mkdir()
    for target, name in PROGRAMS.items():
        subprocess.run(["strip", "-o", folder / name, built[target]["executable"]], check=True)
    return str(built["measure"]["package_id"]).rpartition("@")[2]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--torch", required=True, help="the version of libtorch that is linked")
    parser.add_argument("--profile", required=True)
    parser.add_argument("selection", nargs="+", help="cargo's options that select packages and features")
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        bundle = Path(scratch) / NAME
        shutil.copytree(KIT / "gpukit", bundle / "gpukit", ignore=shutil.ignore_patterns("__pycache__"))
        shutil.copy(KIT / "run.py", bundle)
        shutil.copy(KIT.parent / "docs/gpu-kit.md", bundle / "README.md")
        version = build(arguments.profile, arguments.selection, bundle / "bin")
        facts = {"pinfeed": version, "profile": arguments.profile, "torch": arguments.torch}
        (bundle / "bundle.json").write_text(json.dumps(facts) + "\n")

        # The unpacked size is held to the limit, so that the bundle can travel in either form.
        size = sum(path.stat().st_size for path in bundle.rglob("*"))
        if size >= MAX_BYTES:
            sys.exit(f"error: the bundle holds {size / 1e6:.1f} MB; it must stay under {MAX_BYTES / 1e6:.0f} MB")
        arguments.out.parent.mkdir(parents=True, exist_ok=True)
        with tarfile.open(arguments.out, "w:gz", compresslevel=6) as archive:
            archive.add(bundle, NAME)
    print(f"{arguments.out}: {arguments.out.stat().st_size / 1e6:.1f} MB, and {size / 1e6:.1f} MB unpacked")


if __name__ == "__main__":
    main()
