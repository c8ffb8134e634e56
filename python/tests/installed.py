"""Run by `make wheel-test`, in an environment outside the checkout: trains with whatever is installed there."""

import importlib.util
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np

import pinfeed

assert Path(sys.prefix) in Path(pinfeed.__file__).parents
subprocess.run([Path(sys.prefix, "bin/pinfeed"), "--version"], check=True)

LABELS = np.arange(256) % 2
PIXELS = (np.random.default_rng(0).integers(128, size=(256, 12, 12, 3)) + 100 * LABELS[:, None, None, None]).astype(
    "u1"
)


def with_numpy():
    samples = pinfeed.from_array(PIXELS).as_images().zip(pinfeed.from_array(LABELS))
    loader = pinfeed.Loader(samples, transform=pinfeed.Transform().random_crop(8).normalize(0.45, 0.25), batch_size=32)
    weights = np.zeros(3 * 8 * 8)
    for images, labels in loader:
        inputs = images.reshape(32, -1)
        right = ((inputs @ weights > 0) == labels).mean()
        weights += (2 * labels - 1) @ inputs
    return right


class Own:
    def __len__(self):
        return len(LABELS)

    def __getitem__(self, index):
        return pinfeed.Image.from_pixels(PIXELS[index]).random_crop(8).normalize(0.45, 0.25), int(LABELS[index])


def with_torch(dataset, **options):
    model = torch.nn.Linear(3 * 8 * 8, 2)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    loader = DataLoader(dataset, 32, shuffle=True, num_workers=2, **options)
    for _ in range(2):
        for images, labels in loader:
            optimizer.zero_grad()
            scores = model(images.flatten(1))
            torch.nn.functional.cross_entropy(scores, labels).backward()
            optimizer.step()
        loader.load_state_dict(loader.state_dict())
    print(loader.explain().splitlines()[0][:60])
    return (scores.argmax(1) == labels).float().mean().item()


accuracies = [with_numpy()]
if importlib.util.find_spec("torch"):
    import torch

    from pinfeed.torch import DataLoader

    print("torch", torch.__version__)
    warnings.simplefilter("ignore", pinfeed.FallbackWarning)
    tensors = torch.utils.data.TensorDataset(*next(iter(DataLoader(Own(), 256))))
    accuracies += [with_torch(tensors), with_torch(Own()), with_torch(Own(), worker_init_fn=abs)]
if importlib.util.find_spec("torchvision"):
    from torchvision import datasets, transforms

    cifar = datasets.CIFAR10.__new__(datasets.CIFAR10)
    transform = transforms.Compose([transforms.RandomCrop(8), transforms.ToTensor(), transforms.Normalize(0.45, 0.25)])
    vars(cifar).update(data=PIXELS, targets=LABELS.tolist(), transform=transform, target_transform=None)
    assert DataLoader(cifar).native
    accuracies.append(with_torch(cifar))
print("accuracies", accuracies)
assert min(accuracies) > 0.9
