"""The two recipes, on DataLoader with torchvision's v2 transforms."""

import random
from typing import Any

import torch
from torchvision import datasets, tv_tensors
from torchvision.transforms import v2

BATCH = 4
STRIDE = 32


class WithoutCrowds(datasets.CocoDetection):  # type: ignore[misc]
    def _load_target(self, id: int) -> list[Any]:
        return [entry for entry in super()._load_target(id) if not entry["iscrowd"]]


def padded(samples: list[Any]) -> tuple[Any, list[Any]]:
    """Pad the pictures as Mask R-CNN does. The masks are left unpadded, which is less work than pinfeed's."""
    images, targets = zip(*samples, strict=True)
    height, width = (-(-max(image.shape[axis] for image in images) // STRIDE) * STRIDE for axis in (1, 2))
    batch = torch.zeros(len(images), 3, height, width)
    for row, image in zip(batch, images, strict=True):
        row[:, : image.shape[1], : image.shape[2]] = image
    return batch, list(targets)


def stacked(samples: list[Any]) -> tuple[Any, list[Any]]:
    images, targets = zip(*samples, strict=True)
    return torch.utils.data.default_collate(images), list(targets)


def loader(job: str, file: str, images: str, workers: int) -> Any:
    if job == "ssd":
        fill = {tv_tensors.Image: (123, 117, 104), "others": 0}
        moves = [v2.RandomZoomOut(fill), v2.RandomIoUCrop(), v2.RandomHorizontalFlip(), v2.Resize((300, 300))]
        keys, collate = ["boxes", "labels"], stacked
    else:
        moves = [v2.RandomHorizontalFlip(), v2.Resize(800, max_size=1333)]
        keys, collate = ["boxes", "labels", "masks"], padded
    normalize = v2.Normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225], inplace=True)
    finish = [v2.SanitizeBoundingBoxes(), v2.ToDtype(torch.float32, scale=True), normalize, v2.ToPureTensor()]
    coco = WithoutCrowds(images, file, transforms=v2.Compose([v2.ToImage(), *moves, *finish]))

    order = list(range(len(coco)))
    random.Random(0).shuffle(order)
    if job != "ssd":
        entries = coco.coco.loadImgs(coco.ids)
        order.sort(key=lambda index: 32 * entries[index]["width"] // entries[index]["height"])
    batches = [order[start : start + BATCH] for start in range(0, len(order) - BATCH + 1, BATCH)]
    random.Random(0).shuffle(batches)
    dataset = datasets.wrap_dataset_for_transforms_v2(coco, target_keys=keys)
    return torch.utils.data.DataLoader(dataset, batch_sampler=batches, num_workers=workers, collate_fn=collate)
