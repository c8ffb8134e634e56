"""The chart that the README opens on: the `train` comparison, as bars."""

from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib.figure import Figure

from .goals import FIRST_EPOCH
from .results import Comparison

OURS, OURS_PALE, PEER, INK, FAINT = "#d9480f", "#f5a47c", "#adb5bd", "#212529", "#6c757d"
DECODING = (
    ("pinfeed", "pinfeed", "samples_per_s", OURS),
    ("pinfeed, first epoch", "pinfeed", FIRST_EPOCH, OURS_PALE),
    ("FFCV *", "ffcv-jpg", "samples_per_s", PEER),
    ("TurboLoader", "turboloader", "samples_per_s", PEER),
    ("DALI on the CPU", "dali", "samples_per_s", PEER),
    ("PyTorch DataLoader", "torch-v2", "samples_per_s", PEER),
)
IN_MEMORY = (
    ("pinfeed with its cache", "pinfeed-cache", "samples_per_s", OURS),
    ("FFCV, raw pixels *", "ffcv-raw", "samples_per_s", PEER),
)
GROUPS = {"Decoding JPEGs": DECODING, "From decoded pixels in memory": IN_MEMORY}


def draw(runs: Comparison, path: Path) -> None:
    """Write the chart in the format that the path's ending names."""
    figure = Figure(figsize=(8.4, 4.3), facecolor="white")
    axes = figure.add_axes((0.27, 0.13, 0.63, 0.69))
    axes.set_axis_off()
    margin, row = axes.get_yaxis_transform(), 0.0
    for heading, bars in GROUPS.items():
        axes.text(-0.382, row, heading, transform=margin, va="center", color=FAINT, size=9.5)
        found = [(runs.median(run, key), name, colour) for name, run, key, colour in bars if run in runs.runs]
        for rate, name, colour in sorted(found, reverse=True):
            row += 1
            style: dict[str, Any] = {"color": INK, "size": 10.5, "weight": "bold" if colour == OURS else "normal"}
            axes.bar_label(axes.barh(row, rate, 0.72, color=colour), [f"{rate:,.0f}"], padding=5, **style)
            axes.text(-0.015, row, name, style, transform=margin, ha="right", va="center")
        row += 1.3
    axes.set_ylim(row - 0.8, -0.5)

    cores = runs.hardware.split(" (")[0].split(",")[0]
    figure.text(0.029, 0.925, "Training images a second", color=INK, size=14, weight="bold")
    figure.text(0.029, 0.865, f"Random resized crop to 224, flip and normalise, on {cores}", color=FAINT, size=10)
    if "ffcv-jpg" in runs.runs:
        note = (
            "* FFCV reads a re-encoded file of its own, at most 500 pixels a side. The others read the original files."
        )
        figure.text(0.029, 0.05, note, color=FAINT, size=9)
    path.parent.mkdir(parents=True, exist_ok=True)
    # With no date and fixed names, the same results give the same file.
    with mpl.rc_context({"svg.hashsalt": "pinfeed"}):
        figure.savefig(path, metadata={"Date": None} if path.suffix == ".svg" else None)
