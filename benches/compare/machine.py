"""The hardware and the versions that figures are quoted with."""

import os
import platform
import subprocess
from pathlib import Path

import psutil

PACKAGES = {
    "torch": "torch",
    "torchvision": "torchvision",
    "DALI": "nvidia-dali-cuda130",
    "TurboLoader": "turboloader",
    "numpy": "numpy",
}
PRINT_VERSIONS = "import importlib.metadata as m, sys; print(*map(m.version, sys.argv[1:]))"


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def hardware() -> str:
    rows = (row.partition(":") for row in Path("/proc/cpuinfo").read_text().splitlines())
    cpu = {name.strip(): value.strip() for name, _, value in rows}
    # A virtual machine's name for its processor may not tell the generation.
    model = f" (family {cpu['cpu family']}, model {cpu['model']})" if "cpu family" in cpu else ""
    cores, memory = len(os.sched_getaffinity(0)), psutil.virtual_memory().total / 2**30
    return f"{cores} cores of {cpu.get('model name', platform.machine())}{model}, {memory:.0f} GiB of memory"


def versions(pinfeed: Path, python: Path, ffcv_python: Path | None) -> str:
    numbers = output_of(python, "-c", PRINT_VERSIONS, *PACKAGES.values()).split()
    named = [output_of(pinfeed, "--version"), *map(" ".join, zip(PACKAGES, numbers, strict=True))]
    if ffcv_python:
        named.append(f"FFCV {output_of(ffcv_python, '-c', PRINT_VERSIONS, 'ffcv')}")
    return ", ".join([*named, f"Python {platform.python_version()}"])
