"""FFCV. It does different work: a file of its own, cv::INTER_AREA resizing, channels-last strides."""

from pathlib import Path
from typing import Any

import numpy as np

from .job import CROP, MEAN, RESIZE, STD, Epoch, Job, Samples


def pack(job: Job, mode: str) -> Path:
    """Write FFCV's file, once: at most 500 pixels a side, as raw pixels or re-encoded at quality 90."""
    from ffcv.fields import IntField, RGBImageField
    from ffcv.writer import DatasetWriter
    from PIL import Image

    def load(index: int) -> Any:
        return Image.open(job.paths[index]).convert("RGB")

    packed = job.cache / f"{job.data.stem}-{job.size}-{mode}.beton"
    if not packed.exists():
        job.cache.mkdir(parents=True, exist_ok=True)
        partial = packed.with_suffix(".partial")
        fields = {"image": RGBImageField(mode, max_resolution=500, jpeg_quality=90), "label": IntField()}
        DatasetWriter(str(partial), fields, num_workers=job.workers).from_indexed_dataset(Samples(job, load))
        partial.rename(packed)
    return packed


def loader(job: Job, packed: Path) -> Epoch:
    from ffcv import transforms as ops
    from ffcv.fields import decoders
    from ffcv.loader import Loader, OrderOption

    if job.workload == "eval":
        steps = [decoders.CenterCropRGBImageDecoder((CROP, CROP), ratio=CROP / RESIZE)]
    else:
        steps = [decoders.RandomResizedCropRGBImageDecoder((CROP, CROP)), ops.RandomHorizontalFlip()]
    if job.normalise:
        steps.append(ops.NormalizeImage(255 * MEAN, 255 * STD, np.float32))
    batches = Loader(
        str(packed),
        batch_size=job.batch_size,
        num_workers=job.workers,
        order=OrderOption.RANDOM if job.shuffle else OrderOption.SEQUENTIAL,
        os_cache=True,
        drop_last=True,
        pipelines={
            "image": [*steps, ops.ToTensor(), ops.ToTorchImage(convert_back_int16=False)],
            "label": [decoders.IntDecoder(), ops.ToTensor()],
        },
    )
    return lambda: (batch[0] for batch in batches)
