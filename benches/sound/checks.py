"""Each measurement, as rows of a table."""

import os
import statistics
import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
import torch
import torchaudio
import transformers

from .rival import RATE, WAYS

CORES = len(os.sched_getaffinity(0))
UTTERANCES, FILES_AT_ONCE, WHISPER_FILES = 512, 200, 200
Row = tuple[str, str]


@dataclass
class Rig:
    files: list[Path]
    program: Path
    scratch: Path
    rounds: int

    def values(self, command: list[str], files: list[Path]) -> Iterator[tuple[Path, Any]]:
        """What pinfeed computes of each file."""
        for start in range(0, len(files), FILES_AT_ONCE):
            some = files[start : start + FILES_AT_ONCE]
            output, at = subprocess.check_output([self.program, *command, *some]), 0
            for file in some:
                count = int.from_bytes(output[at : at + 8], sys.byteorder)
                yield file, np.frombuffer(output, np.float32, count, at + 8)
                at += 8 + 4 * count

    def utterances(self) -> Path:
        """A folder of FLAC files like LibriSpeech's, of 10 to 15 s at 16 kHz, joined from the real sounds."""
        folder, random = self.scratch / "utterances", np.random.default_rng(0)
        if not folder.exists():
            folder.mkdir()
            speech = np.concatenate([mono_at_16_khz(file) for file in self.spread(1000)])
            speech = np.tile(speech, 15 * RATE // len(speech) + 2)
            for number in range(UTTERANCES):
                start, length = random.integers(len(speech) - 15 * RATE), random.integers(10 * RATE, 15 * RATE)
                soundfile.write(folder / f"{number}.flac", speech[start : start + length], RATE, "PCM_16")
        return folder

    def spread(self, count: int) -> list[Path]:
        """The largest files, and others from all over."""
        largest = sorted(self.files, key=lambda file: file.stat().st_size)[-count // 10 :]
        return sorted({*largest, *self.files[:: len(self.files) // count + 1]})


def mono_at_16_khz(file: Path) -> Any:
    samples, rate = soundfile.read(file, dtype="float32", always_2d=True)
    # In f64, as torchaudio rounds its filter's times to the type of the samples.
    return torchaudio.functional.resample(torch.from_numpy(samples.mean(1)).double(), rate, RATE).float().numpy()


def samples(rig: Rig) -> Iterator[Row]:
    for name, files in ("the real files", rig.files), ("the race's FLAC files", sorted(rig.utterances().iterdir())):
        wrong = sum(
            not np.array_equal(ours, soundfile.read(file, dtype="float32")[0].ravel())
            for file, ours in rig.values(["samples"], files)
        )
        yield (
            f"Samples of {name}, against libsndfile {soundfile.__libsndfile_version__}",
            f"{wrong} of {len(files):,} files differ (goal: 0)",
        )


def whisper(rig: Rig) -> Iterator[Row]:
    files = rig.spread(WHISPER_FILES)
    for bins in 80, 128:
        extractor: Any = transformers.WhisperFeatureExtractor(feature_size=bins)
        gaps = [
            np.abs(ours - extractor(mono_at_16_khz(file), sampling_rate=RATE).input_features[0].ravel()).max()
            for file, ours in rig.values(["whisper", str(bins)], files)
        ]
        yield (
            f"Log-mel with {bins} bins, against Whisper's extractor in transformers {transformers.__version__}",
            f"at most {np.max(gaps):.6f} apart in {len(files)} files (goal: 0.001)",
        )


def speed(rig: Rig) -> Iterator[Row]:
    folder = rig.utterances()
    commands: dict[str, list[object]] = {"pinfeed": [rig.program, "race", folder, CORES, 32_768]}
    for way, name in WAYS.items():
        commands[name] = [sys.executable, "-m", "sound.rival", way, folder, CORES, 8192]
    runs: dict[str, list[list[float]]] = {name: [] for name in commands}
    for _ in range(rig.rounds):
        for name, command in commands.items():
            runs[name].append(list(map(float, subprocess.check_output(list(map(str, command))).split())))
    medians = {name: [statistics.median(each) for each in zip(*runs[name], strict=True)] for name in runs}
    for name, (rate, cpu_rate) in medians.items():
        rates = [run[0] for run in runs[name]]
        yield (
            f"2 s crops of FLAC to log-mel on {CORES} cores: {name}",
            f"{rate:,.0f} a second ({min(rates):,.0f} to {max(rates):,.0f}), {1e6 / cpu_rate:,.0f} µs of CPU each",
        )
    ours = medians.pop("pinfeed")
    by_clock, by_cpu = (ours[at] / max(theirs[at] for theirs in medians.values()) for at in range(2))
    yield (
        f"Against the best of them, with soundfile {soundfile.__version__} and torchaudio {torchaudio.__version__}",
        f"{by_clock:.1f} times as fast, and {by_cpu:.1f} times by CPU time (goal: 3)",
    )


CHECKS: dict[str, Callable[[Rig], Iterator[Row]]] = {"samples": samples, "whisper": whisper, "speed": speed}
