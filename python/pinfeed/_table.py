"""Tables of any columns, and how data behind URLs is fetched."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pinfeed import _native
from pinfeed._datasets import Path


class Table:
    """The rows of Parquet, Arrow or MDS files, as dicts. A picture or a sound is the bytes of its file.

    For pictures with labels, `pinfeed.open` is faster: it needs no Python, and fetches ahead.
    """

    def __init__(self, path: Path, *, columns: Sequence[str] | None = None, split: str | None = None) -> None:
        self._table = _native.Table(path, columns, split)
        self.columns = self._table.columns()
        """The names of the chosen columns."""

    def __len__(self) -> int:
        return len(self._table)

    def __getitem__(self, index: int) -> dict[str, Any]:
        return dict(zip(self.columns, self._table.row(range(len(self))[index]), strict=True))

    def classes(self, column: str) -> list[str]:
        """The names that Hugging Face's metadata gives to the numbers in a column, if any."""
        return self._table.classes(column)

    def blocks(self) -> list[range]:
        """The rows of each row group, record batch or shard."""
        return [range(*block) for block in self._table.blocks()]

    def __repr__(self) -> str:
        return f"Table({len(self)} rows of {self.columns})"


def set_fetching(
    *,
    disk_cache: Path | None = None,
    disk_cache_size: int = 10 << 30,
    budget: int | None = None,
    block_budget: int | None = None,
    requests: int | None = None,
    patience: float | None = None,
) -> None:
    """Rust's `FetchOptions`, for the whole process and in place of any earlier ones. Call it before opening data."""
    cache = None if disk_cache is None else (disk_cache, disk_cache_size)
    _native.set_fetching(cache, budget, block_budget, requests, patience)
