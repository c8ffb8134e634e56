"""What several test files use."""

import dataclasses
import json
import re
import subprocess
import sys
import textwrap
from collections.abc import Mapping
from pathlib import Path

import torch
import torchvision
from torchvision import transforms

import pinfeed

CHECKOUT = Path(__file__).resolve().parents[2]
PyTorchs = torch.utils.data.DataLoader
LEVEL = 1 / 255


def cropping():
    """A transform with which pinfeed gives torchvision's levels exactly."""
    return transforms.Compose([transforms.CenterCrop(32), transforms.PILToTensor()])


def training():
    return transforms.Compose(
        [transforms.RandomResizedCrop(16), transforms.RandomHorizontalFlip(), transforms.ToTensor()]
    )


def numbered(folder, transform):
    """An ImageFolder whose labels are its indices."""
    dataset = torchvision.datasets.ImageFolder(folder, transform)
    dataset.samples = [(path, index) for index, (path, _) in enumerate(dataset.samples)]
    return dataset


class Own(torch.utils.data.Dataset):
    """Gives `sample(image, index)`."""

    def __init__(self, folder, transform, sample=lambda image, index: (image, index)):
        self.paths, self.transform, self.sample = sorted(folder.glob("*/*")), pinfeed.accelerate(transform), sample

    def __len__(self):
        return len(self.paths)

    def __getitem__(self, index):
        return self.sample(self.transform(pinfeed.Image.open(self.paths[index])), index)


def assert_same(ours, theirs, within=0):
    """Equal in types, structure, dtypes and shapes, and in values to `within`."""
    assert type(ours) is type(theirs)
    if torch.is_tensor(ours):
        assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape)
        assert torch.equal(ours, theirs) or (ours.double() - theirs.double()).abs().max() <= within
    elif isinstance(ours, Mapping):
        assert list(ours) == list(theirs)
        assert_same(list(ours.values()), list(theirs.values()), within)
    elif isinstance(ours, (list, tuple)):
        for a, b in zip(ours, theirs, strict=True):
            assert_same(a, b, within)
    elif dataclasses.is_dataclass(ours):
        assert_same(vars(ours), vars(theirs), within)
    else:
        assert ours == theirs


def labels_of(batches):
    return [label for _, labels in batches for label in labels.tolist()]


def programs(page):
    """The Python programs on a page of the manual."""
    return re.findall(r"```python\n(.*?)```", (CHECKOUT / page).read_text(), re.DOTALL)


def run_python(code, *arguments, **options):
    """Runs it in a new interpreter, which must end well, and gives what it printed."""
    done = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(code), *arguments],
        capture_output=True,
        text=True,
        timeout=300,
        **options,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def write_tokenizer(path):
    """A small byte-level BPE in the form of GPT-2's."""
    printable = [*range(33, 127), *range(161, 173), *range(174, 256)]
    symbols = [*map(chr, printable), *map(chr, range(256, 512 - len(printable)))]
    merges = ["t h", "th e", "Ġ the", "i n", "Ġ in", "in g", "Ġ r", "Ġr ing"]
    tokens = [*symbols, *(merge.replace(" ", "") for merge in merges), "<|endoftext|>"]
    byte_level = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True}
    model = {"type": "BPE", "vocab": {token: number for number, token in enumerate(tokens)}, "merges": merges}
    path.write_text(json.dumps({"version": "1.0", "pre_tokenizer": byte_level, "decoder": byte_level, "model": model}))
