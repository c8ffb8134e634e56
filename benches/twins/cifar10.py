"""Train ResNet-9 on CIFAR-10: examples/cifar10.rs in PyTorch, with a DataLoader. Change the two together."""

import argparse
import os
import time
from pathlib import Path

import torch
from torch import nn
from torch.utils.data import DataLoader
from torchvision import datasets, transforms

CLASSES = 10
MEAN, STD = (0.4914, 0.4822, 0.4465), (0.2470, 0.2435, 0.2616)

# The loss is a batch's sum, whose gradients do not vanish in f16. So these two are for each sample.
PEAK_LEARNING_RATE = 8e-4
WEIGHT_DECAY = 5e-4

# The part of the run in which the learning rate rises. It then falls to 0.
WARM_UP = 0.25

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")


def layer(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Conv2d(inputs, outputs, 3, padding=1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU())


class Residual(nn.Module):  # type: ignore[misc]
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(layer(channels, channels), layer(channels, channels))

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        return features + self.layers(features)


class ResNet9(nn.Module):  # type: ignore[misc]
    def __init__(self, width: int) -> None:
        super().__init__()
        self.body = nn.Sequential(
            layer(3, width),
            layer(width, 2 * width),
            nn.MaxPool2d(2),
            Residual(2 * width),
            layer(2 * width, 4 * width),
            nn.MaxPool2d(2),
            layer(4 * width, 8 * width),
            nn.MaxPool2d(2),
            Residual(8 * width),
        )
        self.head = nn.Linear(8 * width, CLASSES, bias=False)

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        with torch.autocast(DEVICE.type, torch.float16, enabled=DEVICE.type == "cuda"):
            return self.head(self.body(images).amax((2, 3))) * 0.125


def loader(arguments: argparse.Namespace, train: bool) -> DataLoader:
    augment = [transforms.RandomCrop(32, padding=4), transforms.RandomHorizontalFlip()] if train else []
    transform = transforms.Compose([*augment, transforms.ToTensor(), transforms.Normalize(MEAN, STD)])
    if (arguments.data / "train").is_dir():
        pictures = datasets.ImageFolder(arguments.data / ("train" if train else "test"), transform)
    else:
        pictures = datasets.CIFAR10(arguments.data.absolute().parent, train, transform)
    return DataLoader(
        pictures,
        batch_size=arguments.batch_size,
        shuffle=train,
        num_workers=arguments.workers,
        persistent_workers=train and arguments.workers > 0,
        pin_memory=DEVICE.type == "cuda",
    )


def on_device(images: torch.Tensor, labels: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    images = images.to(DEVICE, non_blocking=True).contiguous(memory_format=torch.channels_last)
    return images, labels.to(DEVICE, non_blocking=True)


def fit(model: nn.Module, optimizer: torch.optim.Optimizer, train: DataLoader, epochs: int) -> None:
    model.train()
    for epoch in range(epochs):
        # It stays on the device, because reading a loss waits for the GPU.
        total = torch.zeros((), device=DEVICE)
        for step, batch in enumerate(train, start=epoch * len(train)):
            images, labels = on_device(*batch)
            done = (step + 0.5) / (epochs * len(train))
            optimizer.param_groups[0]["lr"] = PEAK_LEARNING_RATE * min(done / WARM_UP, (1 - done) / (1 - WARM_UP))
            loss = nn.functional.cross_entropy(model(images).float(), labels, reduction="sum")
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            total += loss.detach()
        print(f"epoch {epoch + 1}: loss {total.item() / len(train.dataset):.4f}")


def accuracy(model: nn.Module, test: DataLoader) -> float:
    model.eval()
    with torch.no_grad():
        right = [model(images).argmax(1) == labels for images, labels in (on_device(*batch) for batch in test)]
    return float(torch.cat(right).double().mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="cifar-10-batches-py, or a folder with class folders in train and test")
    parser.add_argument("--epochs", type=int, default=15)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--batch-size", type=int, default=500)
    parser.add_argument("--width", type=int, default=64)
    # A core is left for the loop, and one for the thread that pins memory.
    parser.add_argument("--workers", type=int, default=min(max(len(os.sched_getaffinity(0)) - 2, 2), 16))
    arguments = parser.parse_args()
    if not ((arguments.data / "train").is_dir() or arguments.data.absolute().name == "cifar-10-batches-py"):
        parser.error(f"{arguments.data} has no folder `train`, and is not cifar-10-batches-py, which torchvision reads")

    start = time.perf_counter()
    train, test = loader(arguments, train=True), loader(arguments, train=False)
    print(f"training on {len(train.dataset)} pictures, on {DEVICE}, with {arguments.workers} workers")
    torch.manual_seed(arguments.seed)
    model = ResNet9(arguments.width).to(DEVICE)
    decay = WEIGHT_DECAY * arguments.batch_size
    optimizer = torch.optim.SGD(model.parameters(), lr=0.0, momentum=0.9, nesterov=True, weight_decay=decay)
    fit(model, optimizer, train, arguments.epochs)
    print(f"accuracy {100 * accuracy(model, test):.2f}% in {time.perf_counter() - start:.2f} s")


if __name__ == "__main__":
    main()
