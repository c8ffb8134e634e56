"""The networks and the training step of `src/networks.rs` and `src/train.rs`, for PyTorch."""

from typing import Any

import torch
import torchvision
from torch import nn

Tensor = Any  # torch.Tensor
Batch = tuple[Tensor, Tensor]

CLASSES = 1000
STAGES = [(3, 32, 7, 4), (32, 64, 3, 2), (64, 128, 3, 2)]
LEARNING_RATE = 0.001


def small() -> Any:
    layers = []
    for inputs, outputs, side, stride in STAGES:
        layers += [nn.Conv2d(inputs, outputs, side, stride, side // 2, bias=False), nn.BatchNorm2d(outputs), nn.ReLU()]
    return nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(STAGES[-1][1], CLASSES))


NETWORKS = {"resnet50": torchvision.models.resnet50, "small": small}


class Trainer:
    """SGD with momentum, channels last, in mixed f16 on a GPU and in f32 on the CPU."""

    def __init__(self, network: str, on_gpu: bool) -> None:
        torch.manual_seed(0)
        torch.backends.cudnn.benchmark = True
        self.on_gpu = on_gpu
        self.network = NETWORKS[network]().to("cuda" if on_gpu else "cpu", memory_format=torch.channels_last)
        self.optimizer = torch.optim.SGD(self.network.parameters(), LEARNING_RATE, momentum=0.9)
        self.loss: Tensor = None

    def step(self, batch: Batch) -> None:
        images, labels = batch
        with torch.autocast("cuda", torch.float16, enabled=self.on_gpu):
            scores = self.network(images if self.on_gpu else images.float())
        self.loss = nn.functional.cross_entropy(scores.float(), labels)
        self.optimizer.zero_grad()
        self.loss.backward()
        self.optimizer.step()
