"""Running a program for a limited time."""

import contextlib
import json
import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Json = dict[str, Any]

# Short of 8 minutes by enough to end the last part and clear up.
TOTAL_SECONDS = 460.0
LOG_LINES, LOG_WIDTH = 60, 400


class Failure(Exception):
    """Something that the kit cannot do, in words for its user."""


class Clock:
    """The kit's time, which runs out."""

    def __init__(self) -> None:
        self.start = time.monotonic()

    def spent(self) -> float:
        return time.monotonic() - self.start

    def limit(self, usual: float, reserved: float = 0.0) -> float:
        """The seconds for what takes `usual` on a fast machine, if `reserved` must be left for the rest."""
        return max(0.0, min(30 + 2 * usual, TOTAL_SECONDS - self.spent() - reserved))


@dataclass
class Outcome:
    output: str
    errors: str
    failure: str | None

    def answers(self) -> list[Json]:
        """The whole lines of JSON in the output, among whatever libraries have printed."""
        lines = self.output.splitlines()
        return [json.loads(line) for line in lines if line.startswith('{"') and line.endswith("}")]

    def log(self) -> list[str]:
        """The last lines, without the answers, and without libtorch's backtraces, which would bury the cause."""
        lines = f"{self.output}\n{self.errors}".splitlines()
        telling = [line for line in lines if line.strip() and not line.startswith(('{"', "frame #"))]
        return [line[:LOG_WIDTH] for line in telling[-LOG_LINES:]]


def run(
    command: Sequence[str | Path],
    seconds: float,
    folder: Path | None = None,
    variables: Mapping[str, str] | None = None,
) -> Outcome:
    """Runs `command`, and ends it and its children after `seconds`. What it printed until then is kept."""
    # Files and not pipes, which a stray child could hold open.
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        try:
            child = subprocess.Popen(
                command,
                cwd=folder,
                env={**os.environ, **(variables or {})},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=errors,
                start_new_session=True,
            )
        except OSError as error:
            return Outcome("", "", f"it could not be started: {error}")
        try:
            failure = describe(child.wait(seconds))
        except subprocess.TimeoutExpired:
            failure = f"it was stopped at its limit of {seconds:.0f} s"
        finally:
            with contextlib.suppress(ProcessLookupError, subprocess.TimeoutExpired):
                os.killpg(child.pid, signal.SIGKILL)
                child.wait(1)
        output.seek(0)
        errors.seek(0)
        return Outcome(output.read().decode(errors="replace"), errors.read().decode(errors="replace"), failure)


def describe(status: int) -> str | None:
    if status < 0:
        return f"it died of signal {-status} ({signal.strsignal(-status)})"
    return f"it ended with status {status}" if status else None
