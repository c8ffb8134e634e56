"""Sharing out a limited time."""

import time
from dataclasses import dataclass, field


@dataclass
class Clock:
    """The time of the kit, or of one part, which runs out."""

    seconds: float
    own_limit: float | None = None
    """The user's limit for every process, in place of the kit's."""
    start: float = field(default_factory=time.monotonic)

    def spent(self) -> float:
        return time.monotonic() - self.start

    def left(self) -> float:
        return max(0.0, self.seconds - self.spent())

    def share(self, least: float, reserved: float) -> "Clock":
        """For one of several things in turn: all that the later ones have not `reserved`, but at least `least`."""
        return Clock(min(self.left(), max(least, self.left() - reserved)), self.own_limit)

    def limit(self, seconds: float) -> float:
        """The limit of a process that would have `seconds` if time were plenty."""
        return min(self.left(), self.own_limit or seconds)
