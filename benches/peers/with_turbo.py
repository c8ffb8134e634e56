"""TurboLoader, on its fast path. It reads a tar of the very same files, and always uses every core."""

import tarfile
from pathlib import Path

from .job import CROP, Epoch, Job


def pack(job: Job) -> Path:
    packed = job.cache / f"{job.data.stem}-{job.size}.tar"
    if not packed.exists():
        job.cache.mkdir(parents=True, exist_ok=True)
        with tarfile.open(partial := packed.with_suffix(".partial"), "w", format=tarfile.USTAR_FORMAT) as shard:
            for number, path in enumerate(job.paths):
                shard.add(path, f"{number:07}.jpg")
        partial.rename(packed)
    return packed


def loader(job: Job, packed: Path) -> Epoch:
    import torch
    import turboloader

    work = {"image_size": CROP, "transform": turboloader.ImageNetNormalize(), "train_aug": True, "antialias": True}
    batches = turboloader.DataLoader(
        str(packed), job.batch_size, job.workers, shuffle=True, drop_last=True, output_format="pytorch", **work
    )
    return lambda: (torch.from_numpy(images) for images, _ in batches)
