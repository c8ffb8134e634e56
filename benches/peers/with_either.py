"""Programs as PyTorch's users write them. Each runs on PyTorch's DataLoader, and with only that import changed."""

import functools
import importlib
from collections.abc import Callable
from typing import Any

from .job import CROP, MEAN, PAD, STD, Epoch, Job, Samples
from .measure import Peer


def training(version: int) -> Any:
    import torch
    from torchvision import transforms
    from torchvision.transforms import v2

    if version == 1:
        crop = [transforms.RandomResizedCrop(CROP), transforms.RandomHorizontalFlip()]
        return transforms.Compose([*crop, transforms.ToTensor(), transforms.Normalize(MEAN, STD)])
    crop = [v2.ToImage(), v2.RandomResizedCrop(CROP), v2.RandomHorizontalFlip()]
    return v2.Compose([*crop, v2.ToDtype(torch.float32, scale=True), v2.Normalize(MEAN.tolist(), STD.tolist())])


def image_folder(job: Job, version: int = 1) -> Any:
    from torchvision.datasets import ImageFolder

    return ImageFolder(job.data, training(version))


def own_data_set(job: Job) -> Any:
    import pinfeed

    transform = pinfeed.accelerate(training(1))
    return Samples(job, lambda index: transform(pinfeed.Image.open(job.paths[index])))


def with_a_lambda(job: Job) -> Any:
    folder = image_folder(job)
    folder.transform.transforms.append(lambda image: image)
    return folder


def cifar10(job: Job) -> Any:
    from torchvision import datasets, transforms

    crop = [transforms.RandomCrop(32, PAD), transforms.RandomHorizontalFlip()]
    transform = transforms.Compose([*crop, transforms.ToTensor(), transforms.Normalize(MEAN, STD)])
    # Its constructor would want the published files.
    dataset = datasets.CIFAR10.__new__(datasets.CIFAR10)
    vars(dataset).update(data=job.array, targets=job.labels, transform=transform, target_transform=None)
    return dataset


def tensors(job: Job) -> Any:
    """Rows of 128 features."""
    import torch

    features = torch.from_numpy(job.array).flatten(1)[:, :128].float()
    return torch.utils.data.TensorDataset(features, torch.tensor(job.labels))


def rows(job: Job) -> Any:
    """The same from a class of the user's: so little work that any overhead shows."""
    return Samples(job, tensors(job).tensors[0].__getitem__)


def loader(module: str, job: Job, dataset: Any) -> Epoch:
    options = {"drop_last": True, "num_workers": job.workers, "persistent_workers": job.workers > 0}
    batches = importlib.import_module(module).DataLoader(dataset, job.batch_size, job.shuffle, **options)
    return lambda: (batch[0] for batch in batches)


PROGRAMS: dict[str, tuple[Callable[[Job], Any], str]] = {
    "folder-v1": (image_folder, "train"),
    "folder-v2": (functools.partial(image_folder, version=2), "train"),
    "own": (own_data_set, "train"),
    "lambda": (with_a_lambda, "train"),
    "cifar10": (cifar10, "cifar"),
    "tensors": (tensors, "cifar"),
    "rows": (rows, "cifar"),
}
PEERS = {
    f"{name}-{program}": Peer(functools.partial(loader, module), dataset, (workload,), (module,))
    for name, module in (("torch", "torch.utils.data"), ("drop-in", "pinfeed.torch"))
    for program, (dataset, workload) in PROGRAMS.items()
}
