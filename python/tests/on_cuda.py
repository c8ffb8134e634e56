"""Run by `test_cuda.py`, on a GPU or on the simulated driver: every kind of loader gives the CPU's batches there."""

import ctypes
import sys
import warnings
from pathlib import Path

import torch
from support import Own, assert_same, numbered, training
from torchvision import transforms

import pinfeed
from pinfeed._trees import map_leaves
from pinfeed.torch import DataLoader

FOLDER = Path(sys.argv[1])
warnings.simplefilter("ignore", pinfeed.FallbackWarning)


def on_cpu(leaf):
    if not torch.is_tensor(leaf):
        return leaf
    assert leaf.is_cuda
    return leaf.cpu()


def compare(make):
    torch.manual_seed(0)
    loader, batches = make("cuda"), []
    # A batch follows the stream that is current as it is taken.
    with torch.cuda.stream(torch.cuda.Stream()):
        batches = map_leaves(on_cpu, [list(loader), list(loader)])
    report = loader.report()
    torch.manual_seed(0)
    expected = make("cpu")
    assert_same(batches, [list(expected), list(expected)])
    return report.memory["pinned_bytes"]


unknown = transforms.Compose([training(), lambda image: image])
pixels = pinfeed.from_array(torch.randint(256, (20, 8, 8, 3), dtype=torch.uint8)).as_images()
augment = pinfeed.Transform().random_crop(8, 2).random_flip().normalize(*pinfeed.CIFAR10, dtype="bfloat16")
through_the_ring = [
    lambda device: DataLoader(numbered(FOLDER, training()), 5, shuffle=True, num_workers=2, device=device),
    lambda device: DataLoader(
        Own(FOLDER, training(), lambda x, n: {"x": x, "n": n, "s": "a"}), 5, num_workers=2, device=device
    ),
    lambda device: DataLoader(numbered(FOLDER, unknown), 5, shuffle=True, num_workers=2, device=device),
    lambda device: DataLoader(numbered(FOLDER, unknown), 5, device=device),
    lambda device: DataLoader(torch.utils.data.TensorDataset(torch.arange(40.0).view(20, 2)), 6, True, device=device),
    lambda device: pinfeed.Loader(
        pixels, transform=augment, batch_size=6, output="torch", device=device, resident=True
    ),
]
assert all(map(compare, through_the_ring))
compare(lambda device: DataLoader(numbered(FOLDER, training()), 5, collate_fn=tuple, num_workers=2, device=device))

pinning = DataLoader(numbered(FOLDER, training()), 5, num_workers=2, pin_memory=True)
assert [tensor.is_pinned() for batch in pinning for tensor in batch] == [True] * 10

if hasattr(process := ctypes.CDLL(None), "simulator_faults"):
    torch.cuda.synchronize()
    assert process.simulator_faults() == 0
    print("simulated")
left_running = iter(through_the_ring[0]("cuda"))
next(left_running)
