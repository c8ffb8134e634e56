"""Finding PyTorch's wheel."""

import os
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from . import process
from .clock import Clock
from .process import Failure

# Without importing torch, which takes seconds.
LOCATE = """
import importlib.metadata, importlib.util, json
print(json.dumps({"version": importlib.metadata.version("torch"), "file": importlib.util.find_spec("torch").origin}))
"""


@dataclass
class Wheel:
    """An installed torch, and the Python that imports it."""

    python: Path
    libraries: Path


def pythons() -> list[str]:
    """This Python, and every other on the PATH. Links are not followed, as that would leave a venv."""
    found = (shutil.which(name, path=folder) for folder in os.get_exec_path() for name in ("python3", "python"))
    return list(dict.fromkeys([sys.executable, *filter(None, found)]))


def find_wheel(version: str, python: str | None, clock: Clock, logs: Path) -> Wheel:
    """The first torch of the release that the programs were linked with: any 2.11 for 2.11.0."""
    release, seen = version.split(".")[:2], []
    for number, candidate in enumerate([shutil.which(python) or python] if python else pythons()):
        outcome = process.run([candidate, "-c", LOCATE], clock.limit(30), logs / f"000-python-{number}.log", None, {})
        if not outcome.answers():
            seen.append(f"{candidate} has none" if outcome.errors else f"{candidate}: {outcome.failure}")
            continue
        torch = outcome.answers()[0]
        if torch["version"].split(".")[:2] == release:
            return Wheel(Path(candidate).absolute(), Path(torch["file"]).absolute().parent / "lib")
        seen.append(f"{candidate} has {torch['version']}")
    cure = f"install torch=={version}, or name a Python that has it with --python"
    raise Failure(f"found no torch {'.'.join(release)} ({'; '.join(seen)}); {cure}")
