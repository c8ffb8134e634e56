"""The loader over a stream."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from pinfeed import _native
from pinfeed._collate import collate, fetcher
from pinfeed._errors import ArgumentError
from pinfeed._lifetime import closed_at_exit
from pinfeed._outputs import output_named
from pinfeed._report import Report
from pinfeed._stream import Stream


class PackedBatch(NamedTuple):
    """N packed rows of T tokens. A segment is a document, or its part in one row, or a row's padding."""

    tokens: Any
    """int64, N x T."""
    positions: Any
    """int64, N x T: each token's place in its segment."""
    loss_mask: Any
    """bool, N x T: false at a segment's first token, in a prompt and in padding, as labels of -100 would be."""
    cu_seqlens: Any
    """int32: where each segment starts in the flattened batch, and then N x T, for variable-length attention."""
    max_seqlen: int


class StreamLoader:
    """Batches of a `Stream`, which are the same on any number of ranks that divides `lanes`.

    A `for` over it goes on where the last one stopped, up to the end of the epoch or of `steps`. On several ranks
    the stream must repeat, or the loader have `steps`, `allow_uneven` or `agree_on_end`. That is True for
    `torch.distributed`, or a function from a number to the least of all ranks'. Until all have ended, a rank with
    no rows gets padding: an empty packed row, or your `padding` item.

    The other options are those of `Loader`. Loading starts at once.
    """

    def __init__(
        self,
        stream: Stream,
        *,
        batch_size: int = 1,
        seed: int | None = None,
        output: Literal["numpy", "torch", "jax"] = "numpy",
        device: Any = None,
        lanes: int | None = None,
        rank: int = 0,
        world: int = 1,
        steps: int | None = None,
        allow_uneven: bool = False,
        agree_on_end: bool | Callable[[int], int] = False,
        padding: Any = None,
        num_workers: int | None = None,
        prefetch: int | None = None,
        on_fault: Literal["fail", "skip"] = "fail",
        max_faults: int | None = None,
        retries: int | None = None,
        timeout: float | None = None,
        device_timeout: float | None = None,
        trace: str | os.PathLike[str] | None = None,
        quiet: bool = False,
    ) -> None:
        given = dict(locals())
        del given["self"]
        if not isinstance(stream, Stream):
            raise ArgumentError(f"this is not a pinfeed.Stream: {stream!r:.60}; see Stream.from_parts")
        self._stream, self._padding, self._output = stream, padding, output_named(output, device)
        self._options = {name: given[name] for name in _OPTIONS}
        least = _least_by_torch(world) if agree_on_end is True else agree_on_end or None
        self._dealing = {name: given[name] for name in _DEALING} | {"agree_on_end": least}
        self._feed: _native.Feed | None = None
        self._loader = self._start([])

    def _start(self, states: list[str]) -> _native.StreamLoader:
        items, dealing = (fetcher(lambda item: item), self._padding), self._dealing | {"states": states}
        return closed_at_exit(_native.StreamLoader(self._stream._stream, items, self._options, dealing, self._output))

    def __iter__(self) -> Iterator[Any]:
        """The batches that remain of the epoch. It ends any earlier iterator."""
        self._end_feed()
        self._feed = feed = closed_at_exit(self._loader.feed())
        is_packed = self._loader.is_packed()
        try:
            while (batch := feed.next()) is not None:
                columns, kept = batch
                if is_packed:
                    tokens, positions, loss_mask, cu_seqlens = map(self._output.tensor, columns[:4])
                    yield PackedBatch(tokens, positions, loss_mask, cu_seqlens, columns[4][0])
                else:
                    yield collate([item for item, _ in kept], map(self._output.tensor, columns), self._output)
        finally:
            feed.close()

    def _end_feed(self) -> None:
        if self._feed is not None:
            self._feed.close()

    @property
    def epoch(self) -> int:
        """The epoch of the next batch. It moves on when a loop has come to its end."""
        return self._loader.position()[0]

    @property
    def step(self) -> int:
        """The batches that this rank has been given, over all epochs and before a resume too."""
        return self._loader.position()[1]

    def set_epoch(self, epoch: int) -> None:
        """Goes to the start of `epoch`, unless the loader is in it already. Reshuffling needs no such call."""
        self._end_feed()
        self._loader.set_epoch(epoch)

    def state_dict(self) -> dict[str, str]:
        """Where this rank's lanes are. Save every rank's."""
        return {"lanes": self._loader.state()}

    def load_state_dict(self, state: Mapping[str, str] | Sequence[Mapping[str, str]]) -> None:
        """Goes on from this rank's state, or from a list of all ranks', which may have been another number."""
        states = [state] if isinstance(state, Mapping) else list(state)
        if not (states and all(isinstance(each, Mapping) and isinstance(each.get("lanes"), str) for each in states)):
            raise ArgumentError("this is not the state of a pinfeed.StreamLoader")
        resumed = self._start([each["lanes"] for each in states])
        self.close()
        self._loader = resumed

    def report(self) -> Report:
        """What it has done so far, and where the time went."""
        return Report(*self._loader.report())

    def close(self) -> None:
        """Ends its threads now, and not when it is collected."""
        self._end_feed()
        self._loader.close()


_DEALING = ("lanes", "rank", "world", "allow_uneven", "steps")
_OPTIONS = (
    *("batch_size", "seed", "num_workers", "prefetch", "on_fault", "max_faults", "retries", "timeout"),
    *("device_timeout", "trace", "quiet"),
)


def _least_by_torch(world: int) -> Callable[[int], int]:
    """It has a group of its own on the CPU, so that no step waits for the GPU."""
    if world == 1:
        return lambda own: own
    torch = sys.modules.get("torch")
    if torch is None or not torch.distributed.is_initialized() or torch.distributed.get_world_size() != world:
        raise ArgumentError(
            f"`agree_on_end=True` needs `torch.distributed` with a world of {world}; start it, or give a function"
        )
    group = torch.distributed.new_group(backend="gloo")

    def least(own: int) -> int:
        number = torch.tensor(own, dtype=torch.int64, device="cpu")
        torch.distributed.all_reduce(number, torch.distributed.ReduceOp.MIN, group)
        return int(number)

    return least
