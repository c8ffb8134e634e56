"""The loaders in Python, set up as their makers advise. Each yields f16 batches, channels last, for ever."""

from collections.abc import Generator
from pathlib import Path
from typing import Any

import torch
from torch.utils.data import DataLoader, RandomSampler
from torchvision import datasets, io
from torchvision.transforms import v2

from .networks import CLASSES, Batch, Tensor

Batches = Generator[Batch, None, None]

SIDE = 224
MEAN = [255 * level for level in (0.485, 0.456, 0.406)]
STD = [255 * level for level in (0.229, 0.224, 0.225)]


class Photographs:
    """The folder that `src/photographs.rs` made, as u8 crops with their channels last."""

    def __init__(self) -> None:
        self.paths = sorted(map(str, Path("photographs").iterdir()))
        self.augment = v2.Compose([v2.RandomResizedCrop(SIDE), v2.RandomHorizontalFlip()])

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, index: int) -> tuple[Tensor, int]:
        image = io.decode_image(self.paths[index], mode=io.ImageReadMode.RGB)
        return self.augment(image).permute(1, 2, 0), index % CLASSES


def dataloader(batch_size: int, workers: int, on_gpu: bool) -> Batches:
    """Pictures cross as u8, from pinned memory on a side stream, and are normalised on the device."""
    photographs, device = Photographs(), "cuda" if on_gpu else "cpu"
    # One endless epoch: the ends of a small folder's epochs would cost it more than they do in real training.
    endless = RandomSampler(photographs, num_samples=2**40)
    loader = DataLoader(photographs, batch_size, sampler=endless, num_workers=workers, pin_memory=on_gpu)
    mean, std = (torch.tensor(levels, device=device).half() for levels in (MEAN, STD))
    side = torch.cuda.Stream() if on_gpu else None
    for batch in loader:
        pixels, labels = copy_on(side, batch) if on_gpu else batch
        yield (pixels - mean).div_(std).permute(0, 3, 1, 2), labels


def copy_on(side: Any, batch: Batch) -> list[Tensor]:
    """The host is ahead of the GPU, so this copy runs beside the step before."""
    compute = torch.cuda.current_stream()
    with torch.cuda.stream(side):
        copies = [tensor.to("cuda", non_blocking=True) for tensor in batch]
    compute.wait_stream(side)
    for copy in copies:
        copy.record_stream(compute)
    return copies


def drop_in(batch_size: int, workers: int, on_gpu: bool) -> Batches:
    """pinfeed's DataLoader, from the bundle's wheel, on a data set and transforms of torchvision's."""
    import pinfeed.torch

    steps = [v2.ToImage(), Photographs().augment, v2.ToDtype(torch.float32), v2.Normalize(MEAN, STD)]
    folder = datasets.ImageFolder.__new__(datasets.ImageFolder)
    folder.samples = [(path, index % CLASSES) for index, path in enumerate(Photographs().paths)]
    folder.loader, folder.target_transform = datasets.folder.default_loader, None
    folder.transform = v2.Compose([*steps, v2.ToDtype(torch.float16)])
    endless, device = RandomSampler(folder, num_samples=2**40), "cuda" if on_gpu else "cpu"
    loader = pinfeed.torch.DataLoader(
        folder, batch_size, sampler=endless, num_workers=workers, device=device, channels_last=True
    )
    if not loader.native:
        raise RuntimeError(loader.explain())
    yield from loader


def dali(batch_size: int, workers: int, on_gpu: bool) -> Batches:
    """With a GPU, DALI decodes, resizes and normalises on it."""
    from nvidia.dali import fn, pipeline_def, types
    from nvidia.dali.plugin.pytorch import DALIGenericIterator

    paths = Photographs().paths

    def graph() -> tuple[Any, Any]:
        numbers = [index % CLASSES for index in range(len(paths))]
        jpegs, labels = fn.readers.file(files=paths, labels=numbers, shuffle_after_epoch=True)
        crops = fn.decoders.image_random_crop(jpegs, device="mixed" if on_gpu else "cpu", random_area=[0.08, 1.0])
        crops = fn.resize(crops, size=(SIDE, SIDE), interp_type=types.INTERP_LINEAR, antialias=True)
        form = {"dtype": types.FLOAT16, "output_layout": "HWC"}
        images = fn.crop_mirror_normalize(crops, mean=MEAN, std=STD, mirror=fn.random.coin_flip(), **form)
        return images, labels.gpu() if on_gpu else labels

    pipeline = pipeline_def(graph, batch_size=batch_size, num_threads=workers, device_id=0 if on_gpu else None)()
    for (batch,) in DALIGenericIterator([pipeline], ["images", "labels"]):
        yield batch["images"].permute(0, 3, 1, 2), batch["labels"].flatten().long()


FEEDS = {"DataLoader": dataloader, "pinfeed.torch": drop_in, "DALI": dali}
