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

# Both builds select both packages, so that the second shares all that does not depend on pinfeed-tch.
PACKAGES = ["--package", "pinfeed-kit", "--package", "pinfeed-tch"]

# Cargo's options for each program. They are built apart, or the one that is timed would have the tests' feature.
PROGRAMS = {"measure": ["--bin", "measure"], "tests": ["--features", "pinfeed-tch/omit-waits", "--test", "tensors"]}


def build(profile: str, options: list[str], program: Path) -> str:
    """Writes the stripped `program`, and gives its version. The last of `options` names cargo's target."""
    command = ["cargo", "build", "--profile", profile, *PACKAGES, *options, "--message-format=json-render-diagnostics"]
    messages = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.splitlines()
    built = {message["target"]["name"]: message for message in map(json.loads, messages) if message.get("executable")}
    program.parent.mkdir(exist_ok=True)
    subprocess.run(["strip", "-o", program, built[options[-1]]["executable"]], check=True)
    return str(built[options[-1]]["package_id"]).rpartition("@")[2]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--torch", required=True, help="the version of libtorch that is linked")
    parser.add_argument("--wheel", type=Path, required=True, help="the Python package")
    parser.add_argument("--profile", required=True)
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        bundle = Path(scratch) / NAME
        shutil.copytree(KIT / "gpukit", bundle / "gpukit", ignore=shutil.ignore_patterns("__pycache__"))
        shutil.copy(KIT / "run.py", bundle)
        shutil.copy(KIT.parent / "docs/gpu-kit.md", bundle / "README.md")
        # Unpacked, as the machine may have no pip. The bundle is on the path of the kit's Python.
        shutil.unpack_archive(arguments.wheel, bundle, "zip")
        versions = [build(arguments.profile, options, bundle / "bin" / name) for name, options in PROGRAMS.items()]
        facts = {"pinfeed": versions[0], "profile": arguments.profile, "torch": arguments.torch}
        (bundle / "bundle.json").write_text(json.dumps(facts) + "\n")

        unpacked = sum(path.stat().st_size for path in bundle.rglob("*"))
        arguments.out.parent.mkdir(parents=True, exist_ok=True)
        with tarfile.open(arguments.out, "w:gz", compresslevel=6) as archive:
            archive.add(bundle, NAME)
    size = arguments.out.stat().st_size
    if size >= MAX_BYTES:
        sys.exit(f"error: {arguments.out} has {size / 1e6:.1f} MB; it must stay under {MAX_BYTES / 1e6:.0f} MB")
    print(f"{arguments.out}: {size / 1e6:.1f} MB, and {unpacked / 1e6:.1f} MB unpacked")


if __name__ == "__main__":
    main()
