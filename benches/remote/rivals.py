"""`train` through one streaming loader: `python -m remote.rivals NAME WORKERS FOLDER`. It prints its rates.

All shuffle as their manuals advise, and decode as `torch-v2` does. Those that can cache do so in FOLDER.
"""

import json
import os
import sys
import time
from collections.abc import Callable, Iterable
from typing import Any

import torch
from torch.utils.data import DataLoader
from torchvision import io
from torchvision.transforms import v2

from peers.job import CROP
from peers.with_torch import normalisation

from .formats import SHARDS

BATCH, BUFFER = 64, 1000
TRANSFORM = v2.Compose([v2.RandomResizedCrop(CROP), v2.RandomHorizontalFlip(), *normalisation()])


def sample(file: bytes, label: int) -> tuple[Any, int]:
    pixels = io.decode_image(torch.frombuffer(bytearray(file), dtype=torch.uint8), mode=io.ImageReadMode.RGB)
    return TRANSFORM(pixels), label


def collate(rows: list[dict[str, Any]]) -> Any:
    return torch.utils.data.default_collate([sample(row["image"], row["label"]) for row in rows])


def with_litdata(workers: int, cache: str) -> Iterable[Any]:
    import litdata

    # It has no setting for a server without TLS.
    litdata.streaming.downloader._OBSTORE_CLIENT_OPTIONS["allow_http"] = True
    data = litdata.StreamingDataset("s3://bench/litdata", cache_dir=cache, shuffle=True)
    batches: Iterable[Any] = litdata.StreamingDataLoader(
        data, batch_size=BATCH, num_workers=workers, collate_fn=collate
    )
    return batches


def batched(data: Any, workers: int) -> Iterable[Any]:
    batches: Iterable[Any] = DataLoader(data, BATCH, num_workers=workers, collate_fn=collate, persistent_workers=True)
    return batches


def with_mosaic(workers: int, cache: str) -> Iterable[Any]:
    import streaming

    streaming.base.util.clean_stale_shared_memory()
    return batched(
        streaming.StreamingDataset(remote="s3://bench/mds", local=cache, shuffle=True, batch_size=BATCH), workers
    )


def with_webdataset(workers: int, cache: str) -> Iterable[Any]:
    import webdataset

    urls = f"{os.environ['AWS_ENDPOINT_URL']}/bench/tar/train-{{0000..{SHARDS - 1:04}}}.tar"
    data = webdataset.WebDataset(urls, shardshuffle=SHARDS, cache_dir=cache).shuffle(BUFFER)
    return batched(data.map(lambda row: {"image": row["jpg"], "label": int(row["cls"])}), workers)


def with_datasets(workers: int, _: str) -> Iterable[Any]:
    # Or it takes the server for the Hub.
    os.environ["HF_ENDPOINT"] += "/hub"
    import datasets

    files = [
        f"{os.environ['AWS_ENDPOINT_URL']}/bench/parquet/train-{number:05}-of-{SHARDS:05}.parquet"
        for number in range(SHARDS)
    ]
    data = datasets.load_dataset("parquet", data_files=files, split="train", streaming=True)
    data = data.cast_column("image", datasets.Image(decode=False)).shuffle(
        buffer_size=BUFFER, max_buffer_input_shards=1
    )
    return batched(data.map(lambda row: {"image": row["image"]["bytes"]}), workers)


RIVALS: dict[str, Callable[[int, str], Iterable[Any]]] = {
    "litdata": with_litdata,
    "mosaic": with_mosaic,
    "webdataset": with_webdataset,
    "datasets": with_datasets,
}


def main(name: str, workers: str, cache: str) -> None:
    torch.set_num_threads(1)
    batches, rates = RIVALS[name](int(workers), cache), {}
    for key in ("first_epoch_samples_per_s", "samples_per_s"):
        began = time.perf_counter()
        rates[key] = sum(len(labels) for _, labels in batches) / (time.perf_counter() - began)
    print(json.dumps(rates))


if __name__ == "__main__":
    main(*sys.argv[1:])
