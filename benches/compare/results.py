"""The results file: every run's own JSON, by comparison, with the machine that gave it."""

import json
import statistics
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

Figures = dict[str, Any]


@dataclass
class Comparison:
    """Runs that alternated with each other. Only ratios between them mean anything."""

    hardware: str
    versions: str
    files: int
    mean_pixels: float
    runs: dict[str, list[Figures]] = field(default_factory=dict)

    def values(self, run: str, key: str = "samples_per_s") -> list[float]:
        return [figures[key] for figures in self.runs[run]]

    def median(self, run: str, key: str = "samples_per_s") -> float:
        return statistics.median(self.values(run, key))

    def fastest(self, *runs: str) -> str:
        return max((run for run in runs if run in self.runs), key=self.median)


@dataclass
class Results:
    comparisons: dict[str, Comparison] = field(default_factory=dict)
    # By machine and then by peer, so that each is searched for once.
    best_workers: dict[str, dict[str, int]] = field(default_factory=dict)

    @staticmethod
    def load(path: Path) -> "Results":
        if not path.exists():
            return Results()
        saved = json.loads(path.read_text())
        comparisons = {name: Comparison(**fields) for name, fields in saved["comparisons"].items()}
        return Results(comparisons, saved["best_workers"])

    def save(self, path: Path) -> None:
        draft = path.with_suffix(".draft")
        draft.write_text(json.dumps(asdict(self), indent=1) + "\n")
        draft.replace(path)
