"""PyTorch's DataLoader, with torchvision's own decoder and its v2 transforms."""

from collections.abc import Callable
from typing import Any

from .job import CLASSES, CROP, MEAN, RESIZE, STD, Epoch, Job, Samples, Tensor


class Batches(Samples):
    """A map-style data set that PyTorch asks for a whole batch at a time."""

    def __getitems__(self, indices: list[int]) -> tuple[Tensor]:
        return (self.load(indices),)


def normalisation() -> list[Any]:
    """The 1/255 is folded into the constants, saving a pass."""
    import torch
    from torchvision.transforms import v2

    return [v2.ToDtype(torch.float32), v2.Normalize((255 * MEAN).tolist(), (255 * STD).tolist(), inplace=True)]


def v2_sample(job: Job) -> Callable[[int], Tensor]:
    from torchvision import io
    from torchvision.transforms import v2

    if job.workload == "eval":
        steps = [v2.Resize(RESIZE), v2.CenterCrop(CROP)]
    else:
        steps = [v2.RandomResizedCrop(CROP), v2.RandomHorizontalFlip()]
    if job.workload == "recipe":
        steps += [v2.TrivialAugmentWide(interpolation=v2.InterpolationMode.BILINEAR)]
        steps += [v2.RandomErasing(0.1, value=(255 * MEAN).round().tolist(), inplace=True)]
    elif job.normalise:
        steps += normalisation()
    apply = v2.Compose(steps)
    return lambda index: apply(io.decode_image(job.paths[index], mode=io.ImageReadMode.RGB))


def mixing_collate() -> Callable[[list[Any]], Any]:
    """Stacks u8 pictures, and then normalises and mixes them, all in the worker. MixUp takes only floats."""
    from torch.utils.data import default_collate
    from torchvision.transforms import v2

    mix = v2.Compose([*normalisation(), v2.MixUp(alpha=0.2, num_classes=CLASSES)])
    return lambda samples: mix(*default_collate(samples))


def loader(job: Job, load: Any, batched: bool = False) -> Epoch:
    from torch.utils.data import DataLoader

    batches = DataLoader(
        Batches(job, load) if batched else Samples(job, load),
        batch_size=job.batch_size,
        shuffle=job.shuffle,
        drop_last=True,
        num_workers=job.workers,
        persistent_workers=job.workers > 0,
        collate_fn=tuple if batched else mixing_collate() if job.workload == "recipe" else None,
    )
    return lambda: (batch[0] for batch in batches)


def batched_loader(job: Job, load: Any) -> Epoch:
    return loader(job, load, batched=True)
