"""One timed run of DataLoader. It prints the crops a second after the first batch, and a second of CPU time.

Each crop is sought in its file, so only that is decoded. Batches have the shape [64, 80, 201].
"""

import os
import random
import sys
import time
from pathlib import Path

import soundfile
import torch
import torchaudio

RATE, CROP, BATCH = 16_000, 32_000, 64
WAYS = {"sample": "DataLoader, log-mel by the sample", "batch": "DataLoader, log-mel by the batch"}
SPECTROGRAM = torchaudio.transforms.MelSpectrogram(RATE, n_fft=400, hop_length=160, n_mels=80)


def log_mel(samples: torch.Tensor) -> torch.Tensor:
    spectrogram: torch.Tensor = SPECTROGRAM(samples)
    return spectrogram.clamp_(min=1e-10).log_()


def log_mel_of_batch(crops: list[torch.Tensor]) -> torch.Tensor:
    return log_mel(torch.stack(crops))


class Crops:
    def __init__(self, folder: Path, count: int, gives_features: bool) -> None:
        self.paths, self.count, self.gives_features = sorted(map(str, folder.iterdir())), count, gives_features

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, index: int) -> torch.Tensor:
        with soundfile.SoundFile(self.paths[index % len(self.paths)]) as file:
            file.seek(random.randrange(file.frames - CROP + 1))
            crop = torch.from_numpy(file.read(CROP, dtype="float32"))
        return log_mel(crop) if self.gives_features else crop


def main() -> None:
    way, folder, workers, count = sys.argv[1:]
    crops = Crops(Path(folder), int(count), way == "sample")
    collate = None if crops.gives_features else log_mel_of_batch
    cpu_before = sum(os.times()[:4])
    batches = iter(torch.utils.data.DataLoader(crops, BATCH, True, num_workers=int(workers), collate_fn=collate))
    next(batches)
    began = time.perf_counter()
    times = [time.perf_counter() for _ in batches]
    # The workers have ended, so their time is counted.
    print(len(times) * BATCH / (times[-1] - began), len(crops) / (sum(os.times()[:4]) - cpu_before))


if __name__ == "__main__":
    main()
