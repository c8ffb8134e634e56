"""The timed checks. Each run is a process of its own, and the two sides take turns."""

import json
import os
import statistics
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

CORES = len(os.sched_getaffinity(0))
REAL_BYTES = 450_000_000
ID_BYTES = len('{"id": 123456,"image_id": 123456789,,')
Row = tuple[str, str]
Figures = dict[str, float]


@dataclass
class Rig:
    file: Path
    images: Path
    program: Path
    scratch: Path
    rounds: int

    def race(self, job: str, file: Path, ours: list[int], theirs: list[int]) -> tuple[Figures, Figures]:
        """Return the medians of pinfeed's figures, and of the rival's."""
        commands = [
            [self.program, job, file, self.images, *ours],
            [sys.executable, "-m", "detection.rivals", job, file, self.images, *theirs],
        ]
        runs = [
            [json.loads(subprocess.check_output(list(map(str, command)))) for command in commands]
            for _ in range(self.rounds)
        ]
        first, second = (
            {key: statistics.median(run[key] for run in side) for key in side[0]} for side in zip(*runs, strict=True)
        )
        return first, second


def write_repeated(rig: Rig, path: Path, pictures: int | None = None, indent: int | None = None) -> None:
    """Repeat the file's pictures and objects under new ids, to that many pictures or to COCO's real size."""
    source: dict[str, Any] = json.loads(rig.file.read_bytes())
    # torchvision's transforms refuse a picture with no objects.
    labelled = {entry["image_id"] for entry in source["annotations"] if not entry["iscrowd"]}
    images = [entry for entry in source["images"] if entry["id"] in labelled][:pictures]
    shift = 1 + max(entry["id"] for entry in images)
    kept = {entry["id"] for entry in images}
    objects = [entry for entry in source["annotations"] if entry["image_id"] in kept]

    def text(value: object) -> str:
        return json.dumps(value, indent=indent, separators=(",", ": "))

    # Only the ids differ between copies, so the rest of each entry is written out once.
    rests = [text({k: v for k, v in entry.items() if k not in ("id", "image_id")})[1:] for entry in objects]
    copy_bytes = len(text(images)) + sum(len(rest) + ID_BYTES for rest in rests)
    copies = max(1, round(pictures / len(images) if pictures else REAL_BYTES / copy_bytes))
    ids = count(1)
    with path.open("w") as out:
        repeated = [entry | {"id": entry["id"] + copy * shift} for copy in range(copies) for entry in images]
        out.write(f'{{"images": {text(repeated)},"annotations": [')
        for copy in range(copies):
            entries = (
                f'{{"id": {next(ids)},"image_id": {entry["image_id"] + copy * shift},{rest}'
                for entry, rest in zip(objects, rests, strict=True)
            )
            out.write("," * (copy > 0) + ",".join(entries))
        out.write(f'],"categories": {text(source["categories"])}}}')


def recipes(rig: Rig) -> Iterator[Row]:
    # Long enough an epoch that its start counts for little.
    for job, name, pictures in [("mask-rcnn", "Mask R-CNN's", 200), ("ssd", "SSD's", 400)]:
        file = rig.scratch / "epoch.json"
        write_repeated(rig, file, pictures)
        ours, theirs = rig.race(job, file, [CORES, 3], [CORES, 1])
        rates = [side["samples"] / side["seconds"] for side in (ours, theirs)]
        costs = [1000 * side["cpu"] / side["samples"] for side in (ours, theirs)]
        yield (
            f"{name} recipe, against DataLoader with v2 transforms, {CORES} workers each (goal: 3 times)",
            f"{rates[0]:.0f} and {rates[1]:.0f} pictures/s: {rates[0] / rates[1]:.1f} times; "
            f"{costs[0]:.1f} and {costs[1]:.1f} ms of CPU a picture: {costs[1] / costs[0]:.1f} times",
        )


def opening(rig: Rig) -> Iterator[Row]:
    for layout, indent in [("on one line, as COCO's is", None), ("indented", 4)]:
        file = rig.scratch / "large.json"
        write_repeated(rig, file, indent=indent)
        ours, theirs = rig.race("open", file, [], [])
        if ours["samples"] != theirs["samples"]:
            sys.exit(f"pinfeed finds {ours['samples']} pictures, and pycocotools {theirs['samples']}")
        seconds, cpu, peak = ([side[key] for side in (ours, theirs)] for key in ("seconds", "cpu", "peak_kib"))
        yield (
            f"Opening {file.stat().st_size / 1e6:.0f} MB {layout}, against pycocotools "
            "(goal: 5 times, in a fifth of the memory)",
            f"{seconds[0]:.2f} and {seconds[1]:.1f} s: {seconds[1] / seconds[0]:.0f} times "
            f"({cpu[1] / cpu[0]:.0f} by CPU time); a peak of {peak[0] / 1024:.0f} and {peak[1] / 1024:.0f} MiB: "
            f"1/{peak[1] / peak[0]:.0f}",
        )
