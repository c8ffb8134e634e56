"""Boxes and masks, against pycocotools and torchvision's v2 transforms."""

import json
import random
import subprocess
from collections.abc import Callable, Iterator
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import numpy as np
import torch
from pycocotools import mask as rle
from pycocotools.coco import COCO
from torchvision import tv_tensors
from torchvision.transforms import InterpolationMode
from torchvision.transforms.v2 import functional

from .races import Rig, Row

MOST_PICTURES = 100
EXACT = InterpolationMode.NEAREST_EXACT
Step = tuple[Any, ...]
Plan = Callable[[random.Random, int, int], list[list[Step]]]

TRANSFORMS: dict[str, Callable[..., Any]] = {
    "flip": functional.horizontal_flip,
    "vertical_flip": functional.vertical_flip,
    "resize": lambda labels, *size: functional.resize(labels, list(size), EXACT),
    "resize_with_max": lambda labels, shorter, most: functional.resize(labels, [shorter], EXACT, most),
    "crop": functional.crop,
    "pad": lambda labels, *sides: functional.pad(labels, list(sides)),
    "rotate": functional.rotate,
}


def usual(rng: random.Random, height: int, width: int) -> list[list[Step]]:
    side = rng.randint
    crop = ("crop", side(0, height // 2), side(0, width // 2), side(50, height), side(50, width))
    return [
        [],
        [("flip",), ("resize_with_max", side(300, 800), 900)],
        [("pad", *(side(0, 200) for _ in range(4))), crop, ("flip",), ("resize", 300, 300)],
        [("resize", side(100, 700), side(100, 700)), ("vertical_flip",), crop, ("resize_with_max", 333, 500)],
    ]


def compare(rig: Rig, file: Path, plan: Plan) -> str:
    with redirect_stdout(None):
        coco = COCO(file)
    rng, objects, pixels, wrong, unmatched, furthest = random.Random(0), 0, 0, 0, 0, 0.0
    command: list[str | Path] = [rig.program, "labels", file, rig.images]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as ours:
        assert ours.stdin and ours.stdout
        for index, image in enumerate(coco.loadImgs(sorted(coco.imgs)[:MOST_PICTURES])):
            entries, size = coco.imgToAnns[image["id"]], (image["height"], image["width"])
            if not entries:
                continue
            corners = [[x, y, x + w, y + h] for x, y, w, h in (entry["bbox"] for entry in entries)]
            # A plain tensor, as a `Mask` would be resized by the other nearest rule.
            start = torch.from_numpy(np.stack([coco.annToMask(entry) for entry in entries]))
            for steps in plan(rng, *size):
                line = ", ".join(" ".join(map(str, step)) for step in [(index,), *steps])
                ours.stdin.write(f"{line}\n".encode())
                ours.stdin.flush()
                boxes = tv_tensors.BoundingBoxes(corners, format="XYXY", canvas_size=size, dtype=torch.float32)
                boxes, masks = functional.clamp_bounding_boxes(boxes), start
                for name, *numbers in steps:
                    boxes, masks = (TRANSFORMS[name](labels, *numbers) for labels in (boxes, masks))
                # Rounding can take a box just past the edge, and sanitising would then drop it.
                boxes = functional.clamp_bounding_boxes(boxes)
                kept = functional.sanitize_bounding_boxes(boxes)[1].tolist()
                places = {entry["id"]: place for place, entry in enumerate(entries) if kept[place]}

                count, height, width = json.loads(ours.stdout.readline())
                ids = np.frombuffer(ours.stdout.read(8 * count), np.int64).tolist()
                our_boxes = np.frombuffer(ours.stdout.read(16 * count), np.float32).reshape(count, 4)
                our_masks = np.frombuffer(ours.stdout.read(count * height * width), np.uint8)
                unmatched += len(places.keys() ^ set(ids))
                for id, box, mask in zip(ids, our_boxes, our_masks.reshape(count, height, width), strict=True):
                    if id in places:
                        theirs = masks[places[id]].numpy()
                        objects, pixels = objects + 1, pixels + int(np.count_nonzero(theirs))
                        wrong += int(np.count_nonzero(mask != theirs))
                        furthest = max(furthest, float(np.abs(box - boxes[places[id]].numpy()).max()))
    return (
        f"{objects:,} objects: {wrong:,} pixels differ, of {pixels:,} on objects; "
        f"boxes within {furthest:.5f} pixel; {unmatched} kept by one side alone"
    )


def write_awkward(rig: Rig, path: Path) -> None:
    """Give a picture polygons that cross themselves and its edges, half of them as compressed run lengths."""
    source, rng = json.loads(rig.file.read_bytes()), random.Random(0)
    image = source["images"][0]
    height, width = image["height"], image["width"]

    def polygon() -> list[float]:
        reach, digits = rng.choice([2, 20, 900]), rng.choice([0, 1, 2])
        centre = [rng.choice([0, side, rng.uniform(0, side)]) for side in (width, height)] * rng.randint(3, 12)
        return [round(place + rng.uniform(-reach, reach), digits) for place in centre]

    def entry(id: int) -> dict[str, Any]:
        shape: Any = [polygon() for _ in range(rng.randint(1, 3))]
        if id % 2:
            shape = rle.merge(rle.frPyObjects(shape, height, width))
            shape["counts"] = shape["counts"].decode()
        return {"id": id, "image_id": id % 40, "category_id": 1, "bbox": [0, 0, 9, 9], "segmentation": shape}

    images = [image | {"id": id} for id in range(40)]
    path.write_text(json.dumps({"images": images, "annotations": [entry(id) for id in range(2000)]}))


def fidelity(rig: Rig) -> Iterator[Row]:
    torch.set_num_threads(1)
    goal = "goal: equal masks, and boxes within 0.01 pixel"
    yield f"Crops, pads, flips and nearest-exact resizes ({goal})", compare(rig, rig.file, usual)
    write_awkward(rig, rig.scratch / "awkward.json")
    yield "Random polygons and run lengths", compare(rig, rig.scratch / "awkward.json", lambda *_: [[]])
    yield "Rotations", compare(rig, rig.file, lambda rng, *_: [[("rotate", rng.randint(1, 359))]])
