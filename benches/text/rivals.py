"""One timed pass of another loader, or of the tokenizer alone. It prints the tokens a second.

Each loader shuffles, tokenises, adds the end token, and gives batches of 64 rows of 1,024 as int64.
"""

import functools
import json
import os
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import tokenizers

ROW, BATCH, EOS, BUFFER = 1024, 64, 50256, 16_384
Pass = Callable[[], Iterator[int]]
"""It yields the tokens of each batch."""


@functools.cache
def compiled(path: str) -> Any:
    return tokenizers.Tokenizer.from_file(path).compile()


def bare(files: list[Path], tokenizer: str, _: int) -> Pass:
    """On all cores, from strings in memory, and with no id read."""
    texts = [json.loads(line)["text"] for file in files for line in file.read_bytes().splitlines()]
    return lambda: (
        sum(map(len, compiled(tokenizer).encode_batch(texts[at : at + 1000]))) for at in range(0, len(texts), 1000)
    )


def with_datasets(files: list[Path], tokenizer: str, workers: int) -> Pass:
    sys.path.append(os.environ["PINFEED_TORCH"])
    import datasets
    import torch

    def pack(batch: dict[str, list[str]]) -> dict[str, Any]:
        ids = np.concatenate(
            [part for each in compiled(tokenizer).encode_batch(batch["text"]) for part in (ids_of(each), [EOS])]
        )
        return {"tokens": ids[: len(ids) // ROW * ROW].astype(np.int64).reshape(-1, ROW)}

    texts = datasets.load_dataset("json", data_files=list(map(str, files)), split="train", streaming=True)
    rows = texts.shuffle(seed=0, buffer_size=BUFFER // max(workers, 1)).map(pack, batched=True, remove_columns=["text"])
    loader = torch.utils.data.DataLoader(rows, BATCH, num_workers=workers)
    return lambda: (batch["tokens"].numel() for batch in loader)


class Lines:
    """Grain needs random access, so it is given an index of the lines, which is not timed."""

    def __init__(self, files: list[Path]) -> None:
        self.places: list[tuple[Path, int, int]] = []
        for file in files:
            ends = np.flatnonzero(np.fromfile(file, np.uint8) == ord("\n")).tolist()
            self.places += [(file, start + 1, end - start) for start, end in zip([-1, *ends], ends, strict=False)]

    def __len__(self) -> int:
        return len(self.places)

    def __getitem__(self, index: int) -> bytes:
        path, start, length = self.places[index]
        with path.open("rb", buffering=0) as file:
            return os.pread(file.fileno(), length, start)


def with_grain(files: list[Path], tokenizer: str, workers: int) -> Pass:
    import grain
    from absl import flags

    flags.FLAGS.mark_as_parsed()

    def encode(line: bytes) -> dict[str, Any]:
        return {"tokens": np.append(ids_of(compiled(tokenizer).encode(json.loads(line)["text"])), EOS).astype(np.int64)}

    documents = grain.MapDataset.source(Lines(files)).shuffle(seed=0).map(encode)
    in_turn = documents.to_iter_dataset(
        grain.ReadOptions(num_threads=0 if workers else 2, prefetch_buffer_size=0 if workers else 64)
    )
    batches = grain.experimental.ConcatThenSplitIterDataset(in_turn, length_struct={"tokens": ROW}).batch(BATCH)
    loader = batches.mp_prefetch(grain.MultiprocessingOptions(workers, 4)) if workers else batches
    return lambda: (batch["tokens"].size for batch in loader)


def ids_of(encoding: Any) -> Any:
    return np.from_dlpack(encoding.ids_dlpack)


def with_pinfeed(files: list[Path], tokenizer: str, _: int) -> Pass:
    import pinfeed

    rows = pinfeed.read_text(files).shuffle(BUFFER).tokenize(pinfeed.Tokenizer(tokenizer, eos=EOS)).pack(ROW)
    return lambda: (batch.tokens.size for batch in pinfeed.StreamLoader(rows, batch_size=BATCH))


def main() -> None:
    name, folder, tokenizer, workers = sys.argv[1:]
    make = {"bare": bare, "datasets": with_datasets, "grain": with_grain, "python": with_pinfeed}[name]
    run = make(sorted(Path(folder).iterdir()), tokenizer, int(workers))
    # The clock starts at the first batch, so that no loader's start counts.
    batches = run()
    next(batches)
    began = time.perf_counter()
    print(sum(batches) / (time.perf_counter() - began))


if __name__ == "__main__":
    main()
