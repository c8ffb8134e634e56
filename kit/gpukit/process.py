"""Running a program for a limited time, and keeping all that it prints."""

import contextlib
import json
import os
import shlex
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

Json = dict[str, Any]
Command = Sequence[str | Path]

LOG_LINES, LOG_WIDTH = 60, 400
NO_TIME = "no time was left to start it; run it alone with --only, or raise --minutes"


class Failure(Exception):
    """Something that the kit cannot do, in words for its user."""


@dataclass
class Outcome:
    log_file: str
    failure: str | None = "the kit was stopped while it ran"
    output: str = ""
    errors: str = ""
    seconds: float = 0.0

    def answers(self) -> list[Json]:
        """The whole lines of JSON in the output, among whatever libraries have printed."""
        lines = self.output.splitlines()
        return [json.loads(line) for line in lines if line.startswith('{"') and line.endswith("}")]

    def answer(self) -> Json:
        """The one answer that is due. Without it, the process has failed and this is empty."""
        if not self.failure and not self.answers():
            self.failure = "it gave no answer"
        return {} if self.failure else self.answers()[0]

    def log(self) -> list[str]:
        """The last lines, without the answers, and without libtorch's backtraces, which would bury the cause."""
        lines = f"{self.output}\n{self.errors}".splitlines()
        telling = [line for line in lines if line.strip() and not line.startswith(('{"', "frame #"))]
        return [line[:LOG_WIDTH] for line in telling[-LOG_LINES:]]


def run(command: Command, seconds: float, log: Path, folder: Path | None, variables: Mapping[str, str]) -> Outcome:
    """Runs `command`, and ends it and its children after `seconds`. `log` is written even if the kit is stopped."""
    outcome, start = Outcome(log.name), time.monotonic()
    # Files and not pipes, which a stray child could hold open.
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        try:
            with process_group() as group:
                child = subprocess.Popen(
                    command,
                    cwd=folder,
                    env={**os.environ, **variables},
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=errors,
                    preexec_fn=lambda: os.setpgid(0, group),
                )
                outcome.failure = describe(child.wait(seconds))
        except OSError as error:
            outcome.failure = f"it could not be started: {error}"
        except subprocess.TimeoutExpired:
            outcome.failure = f"it was stopped at its limit of {seconds:.0f} s"
            # It holds the GPU's memory until it is gone, but a wedged driver may never let it go.
            with contextlib.suppress(subprocess.TimeoutExpired):
                child.wait(5)
        finally:
            outcome.output, outcome.errors, outcome.seconds = read(output), read(errors), time.monotonic() - start
            log.write_text(transcript(command, outcome), encoding="utf-8", errors="replace")
    return outcome


@contextlib.contextmanager
def process_group() -> Iterator[int]:
    """A new group, which its leader kills when a pipe from the kit closes: here, or as the kit dies of SIGKILL."""
    with subprocess.Popen(["/bin/sh", "-c", "read _; kill -9 0"], stdin=subprocess.PIPE, preexec_fn=os.setpgrp) as sh:
        yield sh.pid


def describe(status: int) -> str | None:
    if status < 0:
        return f"it died of signal {-status} ({signal.strsignal(-status)})"
    return f"it ended with status {status}" if status else None


def read(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read().decode(errors="replace")


def transcript(command: Command, outcome: Outcome) -> str:
    ending = f"After {outcome.seconds:.1f} s {outcome.failure or 'it ended with status 0'}."
    return f"$ {shlex.join(map(str, command))}\n{ending}\n\n[stdout]\n{outcome.output}\n[stderr]\n{outcome.errors}"
