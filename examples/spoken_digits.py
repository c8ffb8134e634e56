"""Learns spoken words from log-mel features: `python spoken_digits.py recordings`.

A file's name starts with its class, as `7_jackson_32.wav` does in the Free Spoken Digit Dataset.
"""

import argparse
from datetime import timedelta
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

import pinfeed

BINS = 40
MEL = pinfeed.Mel(8_000, n_fft=256, hop_length=80, n_mels=BINS, log="natural_plus", floor=1e-6)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--epochs", type=int, default=10)
    options = parser.parse_args()

    paths = sorted(options.folder.glob("*_*.*"))
    classes, labels = np.unique([path.name.split("_")[0] for path in paths], return_inverse=True)
    sounds = pinfeed.sound_files(paths).zip(pinfeed.from_array(labels))
    train_part, test_part = sounds.stratified_split(labels, [0.9, 0.1])

    device = "cuda" if torch.cuda.is_available() else "cpu"
    train = pinfeed.Loader(train_part.map(shifted), batch_size=32, shuffle=True, output="torch", device=device)
    # Whole recordings, in batches of similar lengths.
    order = pinfeed.Order.length_buckets(test_part.durations_ms())
    test = pinfeed.Loader(test_part.map(whole), batch_size=32, order=order, output="torch", device=device)

    torch.manual_seed(0)
    layers = [nn.BatchNorm1d(BINS), *block(BINS, 64), *block(64, 128), *block(128, 128)]
    model = nn.Sequential(*layers, nn.AdaptiveMaxPool1d(1), nn.Flatten(), nn.Linear(128, len(classes))).to(device)
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-3)
    for _ in range(options.epochs):
        for features, targets in train:
            optimizer.zero_grad()
            nn.functional.cross_entropy(model(features), targets).backward()
            optimizer.step()
    print(train.report())

    model.eval()
    with torch.no_grad():
        right = [model(features.values.mT).argmax(1) == targets for features, targets in test]
    print(f"accuracy {torch.cat(right).float().mean():.2%}")


def shifted(sample: tuple[pinfeed.Sound, int]) -> tuple[pinfeed.Lazy, int]:
    sound, label = sample
    sound = sound.gain(pinfeed.rng().uniform(0.5, 1.5)).pad(timedelta(seconds=0.1), 0)
    return sound.random_crop(timedelta(seconds=0.7)).log_mel(MEL, time_last=True), label


def whole(sample: tuple[pinfeed.Sound, int]) -> tuple[pinfeed.Padded, int]:
    sound, label = sample
    return pinfeed.Padded(sound.log_mel(MEL), fill=np.log(1e-6)), label


def block(inputs: int, outputs: int) -> list[Any]:
    return [nn.Conv1d(inputs, outputs, 5, stride=2, padding=2), nn.BatchNorm1d(outputs), nn.ReLU()]


if __name__ == "__main__":
    main()
