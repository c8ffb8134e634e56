"""Streams that can be shared between ranks and resumed."""

from __future__ import annotations

import json
import os
import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal

from pinfeed import _native
from pinfeed._datasets import Path
from pinfeed._errors import ArgumentError
from pinfeed._text import Tokenizer


class Stream:
    """Items that are read in sequence, by a fixed number of lanes. A `StreamLoader` runs it.

    Each method gives a new stream. Functions run on the workers, and again for a few items at a resume, so they must
    depend only on their item and on `pinfeed.rng()`. What they raise follows the loader's `on_fault`.
    """

    def __init__(self, stream: _native.Stream) -> None:
        """Use `read_text`, `read_rows`, `read_shards`, `mix`, or one of the static methods."""
        self._stream = stream

    @staticmethod
    def from_dataset(dataset: Any) -> Stream:
        """The samples of anything with `__len__` and `__getitem__`."""
        return Stream(_native.Stream.dataset(len(dataset), dataset.__getitem__))

    @staticmethod
    def from_parts(parts: Iterable[Any], read: Callable[[Any], Iterable[Any]]) -> Stream:
        """What `read` yields for each of `parts`, such as files in a format of your own.

        A lane goes through all of a part to find its own items, and again at a resume. So have many parts, of
        about the same size, and always in the same order.
        """
        listed = list(parts)
        # Any other part's text may hold its address, and a URL's query its signature.
        files = [os.fsdecode(part).partition("?")[0] for part in listed if isinstance(part, (str, os.PathLike))]
        fingerprint = zlib.crc32(repr([file.rpartition("/")[2] for file in files]).encode())
        names = [f"{part!s:.200}".partition("?")[0] for part in listed]
        return Stream(_native.Stream.parts(names, lambda at: read(listed[at]), fingerprint))

    def map(self, function: Callable[[Any], Any]) -> Stream:
        """Transforms each item."""
        return Stream(self._stream.map(function))

    def filter(self, keep: Callable[[Any], object]) -> Stream:
        """Keeps the items for which `keep` is true."""
        return Stream(self._stream.filter(lambda item: (bool(keep(item)), item)))

    def flat_map(self, function: Callable[[Any], Iterable[Any]]) -> Stream:
        """Makes any number of items of each."""
        return Stream(self._stream.flat_map(function))

    def shuffle(self, items: int) -> Stream:
        """A new order each epoch, through buffers that hold `items` over all lanes and ranks.

        A resume reads that many again, so shuffle before any costly step.
        """
        return Stream(self._stream.shuffle(items))

    def repeat(self) -> Stream:
        """The stream again and again, without end."""
        return Stream(self._stream.repeat())

    def tokenize(self, tokenizer: Tokenizer) -> Stream:
        """Makes a `Document` of each string, or of each prompt and answer."""
        if not isinstance(tokenizer, Tokenizer):
            raise ArgumentError("`tokenize` takes a pinfeed.Tokenizer, which reads the file tokenizer.json")
        return Stream(self._stream.tokenize(tokenizer._tokenizer))

    def pack(self, length: int, *, best_fit: bool = False, padding: int = 0, truncate: bool = False) -> Stream:
        """Packs `Document`s or lists of ids into rows, whose batch is a `PackedBatch`.

        They are concatenated, or with `best_fit` kept whole. One that is then longer than a row is a bad sample,
        unless you `truncate` it.
        """
        return Stream(self._stream.pack(length, best_fit, padding, truncate))


def read_text(
    path: Path | Sequence[Path],
    column: str | tuple[str, str] = "text",
    *,
    unit: Literal["row", "line", "file"] = "row",
    split: str | None = None,
    delimiter: str | None = None,
    header_row: int | None = None,
    has_header: bool | None = None,
    quotes: bool | None = None,
) -> Stream:
    """The strings in a column of JSON Lines, Parquet, CSV or TSV, or with two columns pairs of them.

    `path` is a file, a folder, a pattern, a URL, or a list of files that are no tables. Text files give their lines.
    With `unit`, the files give each line, or each their whole text. The options after `split` are for CSV and TSV.
    """
    columns, syntax = [column] if isinstance(column, str) else column, (delimiter, header_row, has_header, quotes, None)
    return Stream(_native.Stream.text(path, split, unit, columns, syntax))


def read_rows(path: Path, *, columns: Sequence[str] | None = None, split: str | None = None) -> Stream:
    """The rows of JSON Lines or Parquet, as dicts."""
    if (table := _native.Stream.table(path, split, columns)) is not None:
        return Stream(table)
    rows = read_text(path, unit="line", split=split).map(json.loads)
    return rows if columns is None else rows.map(lambda row: {name: row[name] for name in columns})


def read_shards(path: Path) -> Stream:
    """The samples of tar shards, in sequence: dicts of `__key__`, and the bytes of each extension."""
    return Stream(_native.Stream.shards(path))


def mix(
    sources: Mapping[str, tuple[Stream, float]],
    *,
    when_empty: Literal["stop", "drop", "repeat"],
    by: Literal["samples", "tokens"] = "samples",
) -> Stream:
    """Streams that take turns by weight. A source's name gives its stream and its weight, which a resume may change.

    When one runs out, the epoch stops, or the others go on without it, or it is repeated until all have run out.
    To weigh `by` tokens, tokenise each stream first.
    """
    if by not in ("samples", "tokens"):
        raise ArgumentError(f'`by` is "samples" or "tokens", not {by!r}')
    listed = [(name, weight, stream._stream) for name, (stream, weight) in sources.items()]
    return Stream(_native.Stream.mix(listed, when_empty, by == "tokens"))
