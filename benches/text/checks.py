"""Each measurement, as rows of a table."""

import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import tokenizers

import pinfeed

from .corpus import Corpus
from .rivals import BATCH, BUFFER, EOS, ROW, compiled

CORES = len(os.sched_getaffinity(0))
Row = tuple[str, str]


@dataclass
class Rig:
    corpus: Corpus
    tokenizer: Path
    program: Path
    rounds: int

    def run(self, *command: object) -> str:
        variables = {"HF_HUB_OFFLINE": "1", "HF_HOME": str(self.corpus.scratch / "hub")}
        done = subprocess.run(
            list(map(str, command)), env=os.environ | variables, capture_output=True, text=True, check=False
        )
        if done.returncode != 0:
            raise RuntimeError(f"{command} failed:\n{done.stderr[-3000:]}")
        return done.stdout

    def flags(self) -> tuple[object, ...]:
        return "--tokenizer", self.tokenizer, "--pack", ROW, "--eos", EOS, "--workers", CORES

    def bench(self, data: Path) -> dict[str, Any]:
        command = (self.program, "bench", "--json", "--workload", "text", "--epochs", 1, "--data", data)
        return dict(json.loads(self.run(*command, *self.flags())))

    def documents(self, texts: pinfeed.Stream) -> pinfeed.Stream:
        return texts.tokenize(pinfeed.Tokenizer(self.tokenizer, eos=EOS))


def tokens(rig: Rig) -> Iterator[Row]:
    theirs = compiled(str(rig.tokenizer)).encode_batch(rig.corpus.texts)
    expected = Counter(np.array([*encoding.ids, EOS], np.int64).tobytes() for encoding in theirs)
    for name, path in ("JSON Lines", rig.corpus.json_lines(0)), ("Parquet", rig.corpus.parquet(0)):
        documents = rig.documents(pinfeed.read_text(path).shuffle(BUFFER))
        loader = pinfeed.StreamLoader(documents.map(lambda each: each.tokens.tobytes()), batch_size=BATCH)
        epochs = [Counter(each for batch in loader for each in batch) for _ in range(2)]
        wrong = sum(((epoch - expected) + (expected - epoch)).total() for epoch in epochs)
        yield (
            f"Tokens from {name}, against `tokenizers` {tokenizers.__version__}",
            f"{wrong} documents wrong, lost or repeated in 2 epochs",
        )


def speed(rig: Rig) -> Iterator[Row]:
    data = rig.corpus.json_lines(500e6, files=2 * CORES)

    def rival(name: str, workers: int) -> Callable[[], float]:
        return lambda: float(rig.run(sys.executable, "-m", "text.rivals", name, data, rig.tokenizer, workers))

    runs = {
        "`pinfeed bench`": lambda: float(rig.bench(data)["tokens_per_s"]),
        "`pinfeed.StreamLoader`": rival("python", CORES),
        "The tokenizer alone": rival("bare", CORES),
    }
    for name, called in ("datasets", "`datasets` streaming"), ("grain", "Grain"):
        runs |= {f"{called}, {workers} worker processes": rival(name, workers) for workers in (0, CORES)}
    rounds = [[run() for run in runs.values()] for _ in range(rig.rounds)]
    for place, name in enumerate(runs):
        rate, ratio = (
            statistics.median(each) for each in zip(*((one[place], one[0] / one[place]) for one in rounds), strict=True)
        )
        yield name, f"{rate / 1e6:.1f} million tokens a second" + f"; pinfeed is {ratio:.2f} times that" * (place > 0)


def resume(rig: Rig) -> Iterator[Row]:
    for name, make in ("JSON Lines", rig.corpus.json_lines), ("Parquet", rig.corpus.parquet):
        data, state = make(10e9), rig.corpus.scratch / "state"
        rows = rig.documents(pinfeed.read_text(data).shuffle(BUFFER)).pack(ROW, padding=-1)
        each_copy = sum(len(each) + 1 for each in compiled(str(rig.tokenizer)).encode_batch(rig.corpus.texts))
        loader = pinfeed.StreamLoader(rows, batch_size=BATCH, seed=1)
        deque(islice(loader, int(0.95 * each_copy * rig.corpus.copies_in(10e9) / ROW / BATCH)), 0)
        state.write_text(loader.state_dict()["lanes"])
        expected = next(iter(loader)).tokens
        loader.close()
        times = []
        for _ in range(rig.rounds):
            shutil.rmtree(out := rig.corpus.scratch / "out", ignore_errors=True)
            began = time.perf_counter()
            rig.run(
                rig.program,
                "export",
                data,
                *rig.flags(),
                "--out",
                out,
                "--shuffle",
                1,
                "--resume",
                state,
                "--batch-size",
                BATCH,
                "--batches",
                1,
            )
            times.append(time.perf_counter() - began)
            if not np.array_equal(np.load(out / "000000.tokens.npy"), expected):
                raise RuntimeError("the resumed batch is not the unbroken run's")
        yield (
            f"Resume at 95% of 10 GB of text in {name}",
            f"{statistics.median(times):.2f} s for the program to write one batch; "
            f"a state of {state.stat().st_size / 1e3:.1f} kB",
        )
        shutil.rmtree(data) if data.is_dir() else data.unlink()


def padding(rig: Rig) -> Iterator[Row]:
    small, large = (pinfeed.read_text(rig.corpus.json_lines(size)).shuffle(BUFFER) for size in (600e6, 6e9))
    paragraphs = pinfeed.read_text(rig.corpus.json_lines(0)).flat_map(lambda text: text.split("\n\n"))
    for name, texts in ("documents", small), ("documents", large), ("paragraphs", paragraphs):
        short = rig.documents(texts).filter(lambda document: len(document.tokens) <= ROW)
        loader = pinfeed.StreamLoader(short.pack(ROW, best_fit=True, padding=-1), batch_size=BATCH)
        counts = [((batch.tokens < 0).sum(), batch.tokens.size, len(loader.state_dict()["lanes"])) for batch in loader]
        (padded, total, _), state = np.sum(counts, axis=0), np.max(counts, axis=0)[2]
        yield (
            f"Best fit of the {name} that are shorter than a row, into {total // ROW:,} rows",
            f"{padded / total:.2%} padding; states of {state / 1e3:.0f} kB at most",
        )


def best_fit_resume(rig: Rig) -> Iterator[Row]:
    documents = rig.documents(pinfeed.read_text(rig.corpus.json_lines(0)).shuffle(BUFFER).repeat())
    loader = pinfeed.StreamLoader(documents.pack(ROW, best_fit=True, truncate=True), batch_size=BATCH)
    deque(islice(loader, 500), 0)
    state, began = loader.state_dict(), time.perf_counter()
    loader.load_state_dict(state)
    next(iter(loader))
    yield "Resume with best fit, which tokenises again what it held", f"{time.perf_counter() - began:.2f} s"


def mixture(rig: Rig) -> Iterator[Row]:
    texts, weights = pinfeed.read_text(rig.corpus.json_lines(0)).shuffle(BUFFER).repeat(), (0.7, 0.2, 0.1)
    sources = {str(at): (texts.map(lambda _, at=at: at), weight) for at, weight in enumerate(weights)}  # type: ignore[misc]
    loader = pinfeed.StreamLoader(pinfeed.mix(sources, when_empty="stop"), batch_size=BATCH, steps=1000)
    drawn = np.concatenate(list(loader))
    worst = max(
        abs(np.convolve(drawn == at, np.ones(1000), "valid") / 1000 - weight).max() for at, weight in enumerate(weights)
    )
    yield "A mixture of 70, 20 and 10, in any 1,000 samples", f"within {100 * worst:.1f} points"


def memory(rig: Rig) -> Iterator[Row]:
    for name, make in ("JSON Lines", rig.corpus.json_lines), ("Parquet", rig.corpus.parquet):
        small, large = (rig.bench(make(size))["peak_rss_mib"] for size in (600e6, 6e9))
        yield f"Peak memory on 0.6 and on 6 GB of text in {name}", f"{small:.0f} and {large:.0f} MiB"


CHECKS: dict[str, Callable[[Rig], Iterator[Row]]] = {
    check.__name__: check for check in (tokens, speed, resume, padding, best_fit_resume, mixture, memory)
}
