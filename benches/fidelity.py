"""Compare the pixels of `pinfeed export` with Pillow's and torchvision's, over a folder of photographs.

Exits with 1 if a whole image differs from Pillow's, or `eval` is further from torchvision's than pinfeed promises.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from torchvision import transforms

MEAN_LIMIT, LARGEST_LIMIT = 0.3, 2
REFERENCES = {"none": [], "eval": [transforms.Resize(256), transforms.CenterCrop(224)]}


def differences(pinfeed: Path, folder: Path, transform: str) -> Iterator[tuple[str, NDArray[np.int16]]]:
    """Each photograph's path, and how far each of its values is from the reference's."""
    reference = transforms.Compose(REFERENCES[transform])
    with tempfile.TemporaryDirectory() as out:
        command = [str(pinfeed), "export", str(folder), "--flat", "--transform", transform, "--out", out]
        if subprocess.run(command, stdout=subprocess.DEVNULL, check=False).returncode != 0:
            sys.exit(1)
        for sample in map(json.loads, Path(out, "samples.jsonl").read_bytes().splitlines()):
            ours = np.load(Path(out, f"{sample['batch']:06}.image.npy"))[0].transpose(1, 2, 0)
            with Image.open(sample["source"]) as image:
                theirs = np.asarray(reference(image.convert("RGB")))
            if ours.shape != theirs.shape:
                sys.exit(f"{sample['source']}: pinfeed's shape is {ours.shape}, and the reference's {theirs.shape}")
            yield sample["source"], np.abs(ours.astype(np.int16) - theirs)


def compare(pinfeed: Path, folder: Path, transform: str) -> tuple[float, int]:
    """Print and return the mean and the largest difference, in levels of 255."""
    found = [(int(gaps.max()), float(gaps.mean()), path) for path, gaps in differences(pinfeed, folder, transform)]
    differing = sorted((entry for entry in found if entry[0] > 0), reverse=True)
    mean, largest = sum(mean for _, mean, _ in found) / len(found), max(found)[0]
    identical = f"{len(found) - len(differing)} of {len(found)} identical"
    print(f"--transform {transform}: {identical}; mean difference {mean:.4f}, largest {largest}")
    for worst, _, path in differing[:5]:
        print(f"  {worst:3} in {path}")
    return mean, largest


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="photographs: one flat folder, or class folders")
    parser.add_argument("--pinfeed", type=Path, default=Path(__file__).parent.parent / "target/release/pinfeed")
    arguments = parser.parse_args()
    _, largest_whole = compare(arguments.pinfeed, arguments.folder, "none")
    mean, largest = compare(arguments.pinfeed, arguments.folder, "eval")
    sys.exit(largest_whole > 0 or mean > MEAN_LIMIT or largest > LARGEST_LIMIT)


if __name__ == "__main__":
    main()
