"""The report, as Python's values."""

import html
import json
from typing import Any


class Report:
    """What a loader has done, and what limits it. `print` it, or let a notebook show it as a table.

    Its attributes are the fields of the Rust `Report`, and `as_dict()` has them all.
    """

    verdict: str
    """One of model, storage, decode, user_code and copy."""
    advice: str
    batches: int
    samples: int
    samples_per_s: float
    wait_fraction: float
    fault_count: int
    faults: list[dict[str, Any]]
    sources: list[dict[str, Any]]
    """Of a mixture: each source's name, weight, share, samples and passes."""
    warnings: list[str]

    def __init__(self, as_json: str, text: str) -> None:
        self._json, self._text = as_json, text
        vars(self).update(self.as_dict())

    def as_dict(self) -> dict[str, Any]:
        """All its figures, as JSON has them."""
        return dict(json.loads(self._json))

    def __repr__(self) -> str:
        return self._text

    def _repr_html_(self) -> str:
        headline, *lines = map(html.escape, self._text.splitlines())
        cell = 'style="text-align: left"'
        # A line has its name in a margin, which is empty where it goes on from the line before.
        parts = (("", line) if line.startswith("   ") else line.strip().split(" ", 1) for line in lines)
        rows = "".join(f"<tr><th {cell}>{name}</th><td {cell}>{text.strip()}</td></tr>" for name, text in parts)
        return f"<table><caption {cell}>{headline}</caption>{rows}</table>"
