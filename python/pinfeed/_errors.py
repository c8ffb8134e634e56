"""What pinfeed raises and warns with."""

import threading
from pathlib import Path

from pinfeed._lifetime import exiting


class Error(RuntimeError):
    """A failure of the loader. What your own code or Pillow raises keeps its type, and gets `sample_index` too."""

    kind: str = "argument"
    """One of argument, file, sample, mismatch, panic, timeout, device and state."""
    sample_index: int | None = None
    path: Path | None = None


class ArgumentError(Error, ValueError):
    """An argument, or a combination of them, cannot work."""


class FallbackWarning(UserWarning):
    """Something runs as PyTorch would run it, and no faster."""


def exception(
    kind: str, message: str, index: int | None, name: str | None, path: Path | None, raised: BaseException | None
) -> BaseException:
    """The exception for an error of the engine's. `raised` is its cause, if that came from Python."""
    if exiting.is_set() and threading.current_thread().daemon:
        # We have closed what it was waiting for. This ends a thread with no traceback.
        return SystemExit()
    if raised is None or isinstance(raised, StopIteration):
        # A StopIteration would end the user's loop in silence.
        error = (ArgumentError if kind == "Argument" else Error)(message)
        error.kind, error.sample_index, error.path, error.__cause__ = kind.lower(), index, path, raised
        return error
    if index is not None:
        note = f"in sample {index}" + (f" ({name})" if name else "")
        # As `add_note` does, which Python 3.10 lacks.
        vars(raised).update(sample_index=index, __notes__=[*getattr(raised, "__notes__", []), note])
    return raised
