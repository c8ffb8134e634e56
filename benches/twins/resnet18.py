"""Compare the answers of a pretrained ResNet-18 through pinfeed and tch with its answers through torchvision.

Exits with 1 if the two networks differ on the same pixels, or their answers on the photographs differ too much.
"""

import argparse
import csv
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import torch
from safetensors.torch import load_file
from torch.utils.data import DataLoader
from torchvision import datasets, models, transforms

CLASSES = 1000
LEAST_SAME_PERCENT, MOST_POINTS_APART = 99.0, 0.5
# On the same pixels only rounding differs, and the GPU is hidden so that it is f32's.
SAME_PIXELS_COUNT, MOST_ROUNDING = 32, 1e-4

CROP = [transforms.Resize(256), transforms.CenterCrop(224)]
NORMALISE = [transforms.ToTensor(), transforms.Normalize((0.485, 0.456, 0.406), (0.229, 0.224, 0.225))]


class Answer(NamedTuple):
    label: int
    guess: int
    probability: float


Answers = dict[str, Answer]


def through_pinfeed(program: Path, weights: Path, folder: Path) -> Answers:
    libraries = [str(Path(torch.__file__).parent / "lib"), os.environ.get("LD_LIBRARY_PATH", "")]
    environment = os.environ | {"LD_LIBRARY_PATH": ":".join(filter(None, libraries)), "CUDA_VISIBLE_DEVICES": ""}
    with tempfile.NamedTemporaryFile("r", encoding="utf-8", newline="") as answers:
        command: list[str | Path] = [program.absolute(), weights.absolute(), folder, "--answers", answers.name]
        if subprocess.run(command, env=environment, stdout=subprocess.DEVNULL, check=False).returncode != 0:
            sys.exit(1)
        rows = csv.DictReader(answers)
        return {row["path"]: Answer(int(row["label"]), int(row["guess"]), float(row["probability"])) for row in rows}


def through_torchvision(weights: Path, folder: Path) -> Answers:
    model = models.resnet18().eval()
    model.load_state_dict(load_file(weights))
    pictures = datasets.ImageFolder(folder, transforms.Compose(CROP + NORMALISE), allow_empty=True)
    answers: list[Answer] = []
    with torch.no_grad():
        for images, labels in DataLoader(pictures, batch_size=32):
            probabilities, guesses = model(images).softmax(1).max(1)
            answers += map(Answer, labels.tolist(), guesses.tolist(), probabilities.tolist())
    return {path: answer for (path, _), answer in zip(pictures.samples, answers, strict=True)}


def paired(arguments: argparse.Namespace, folder: Path) -> list[tuple[Answer, Answer]]:
    ours = through_pinfeed(arguments.program, arguments.weights, folder)
    theirs = through_torchvision(arguments.weights, folder)
    if ours.keys() != theirs.keys():
        sys.exit(f"only one side lists {min(ours.keys() ^ theirs.keys())}")
    return [(ours[path], theirs[path]) for path in theirs]


def as_class_folders(data: Path, scratch: Path) -> Path:
    """`data` if it has folders, or else a folder for each of its photographs, in sorted order."""
    if any(path.is_dir() and not path.name.startswith(".") for path in data.iterdir()):
        return data
    photographs = sorted(path for path in data.iterdir() if datasets.folder.is_image_file(path.name))
    if len(photographs) != CLASSES:
        sys.exit(f"{data} has no class folders, and {len(photographs)} photographs for {CLASSES} classes")
    for label, photograph in enumerate(photographs):
        (scratch / f"{label:03}").mkdir(parents=True)
        (scratch / f"{label:03}" / photograph.name).symlink_to(photograph)
    return scratch


def already_cropped(folder: Path, scratch: Path) -> Path:
    """A few of torchvision's crops, as PNG with a border. Both sides then only take the border off."""
    for label in range(CLASSES):
        (scratch / f"{label:03}").mkdir(parents=True)
    pictures = datasets.ImageFolder(folder, transforms.Compose([*CROP, transforms.Pad(16)]), allow_empty=True)
    for index in range(min(SAME_PIXELS_COUNT, len(pictures))):
        image, label = pictures[index]
        image.save(scratch / f"{label:03}" / f"{index}.png")
    return scratch


def networks_agree(pairs: list[tuple[Answer, Answer]]) -> bool:
    gap = max(abs(ours.probability - theirs.probability) for ours, theirs in pairs)
    print(f"on the same pixels of {len(pairs)} photographs, the top probabilities differ by at most {gap:.1e}")
    return gap <= MOST_ROUNDING and all(ours.guess == theirs.guess for ours, theirs in pairs)


def answers_agree(pairs: list[tuple[Answer, Answer]]) -> bool:
    count = len(pairs)
    same = sum(ours.guess == theirs.guess for ours, theirs in pairs)
    ours, theirs = (sum(answer.guess == answer.label for answer in side) for side in zip(*pairs, strict=True))
    print(f"the same top class for {same} of {count} photographs ({same / count:.1%})")
    print(f"top-1 accuracy: pinfeed and tch {ours / count:.1%}, torchvision {theirs / count:.1%}")
    return 100 * same >= LEAST_SAME_PERCENT * count and 100 * abs(ours - theirs) <= MOST_POINTS_APART * count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="the built evaluate example")
    parser.add_argument("weights", type=Path, help="model.safetensors, from timm/resnet18.a1_in1k")
    parser.add_argument(
        "data", type=Path, help="ImageNet's class folders, or a photograph of each, named by WordNet id"
    )
    arguments = parser.parse_args()
    for file in arguments.program, arguments.weights:
        if not file.is_file():
            parser.error(f"{file} is not a file")
    if not arguments.data.is_dir():
        parser.error(f"{arguments.data} is not a folder")

    with tempfile.TemporaryDirectory() as scratch:
        folder = as_class_folders(arguments.data.absolute(), Path(scratch, "classes"))
        same_answers = answers_agree(paired(arguments, folder))
        same_network = networks_agree(paired(arguments, already_cropped(folder, Path(scratch, "cropped"))))
    sys.exit(not (same_answers and same_network))


if __name__ == "__main__":
    main()
