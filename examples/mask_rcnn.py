"""Trains torchvision's Mask R-CNN on a COCO file: `python mask_rcnn.py instances_train2017.json train2017`."""

import argparse
from typing import Any

import torch
from torchvision.models.detection import maskrcnn_resnet50_fpn

import pinfeed
from pinfeed import Padded, Ragged


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("annotations")
    parser.add_argument("images")
    parser.add_argument("--epochs", type=int, default=12)
    parser.add_argument("--batch-size", type=int, default=2)
    parser.add_argument("--size", type=int, default=800, help="of a picture's shorter side")
    options = parser.parse_args()
    longest = options.size * 5 // 3

    def prepare(sample: tuple[pinfeed.Image, pinfeed.Objects]) -> dict[str, Any]:
        """Takes microseconds: the workers decode the picture and draw the masks afterwards, without the GIL."""
        image, objects = sample
        image = image.resize(options.size, max_size=longest).random_flip()
        targets = objects.without_crowds().follow(image)
        return {
            "images": Padded(image.normalize()),
            "boxes": Ragged(targets.boxes()),
            "labels": Ragged(targets.labels() + 1),  # the model's 0 is the background
            "masks": Ragged(targets.masks()),
        }

    device = "cuda" if torch.cuda.is_available() else "cpu"
    # COCO itself has a few empty boxes.
    coco = pinfeed.Coco(options.annotations, options.images, contiguous_labels=True, drop_bad_objects=True)
    loader = pinfeed.Loader(
        coco.map(prepare),
        batch_size=options.batch_size,
        order=pinfeed.Order.aspect_ratio_buckets(coco.sizes()),
        output="torch",
        device=device,
    )

    classes = len(coco.categories) + 1
    model = maskrcnn_resnet50_fpn(weights_backbone=None, num_classes=classes, min_size=options.size, max_size=longest)
    optimizer = torch.optim.AdamW(model.to(device).parameters(), lr=1e-4)
    for epoch in range(options.epochs):
        losses = []
        for batch in loader:
            loss = torch.stack([*model(*as_lists(batch)).values()]).sum()
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            losses.append(loss.detach())
        print(f"epoch {epoch + 1}: loss {torch.stack(losses).mean():.3f}")
    print(loader.report())


def as_lists(batch: dict[str, Any]) -> tuple[list[Any], list[dict[str, Any]]]:
    """torchvision's models pad for themselves, and take a view of each picture and of its targets."""
    images, targets = [], []
    fields = (batch[name].split() for name in ("boxes", "labels", "masks"))
    for image, (height, width), boxes, labels, masks in zip(
        batch["images"].values, batch["images"].lengths.tolist(), *fields, strict=True
    ):
        images.append(image[:, :height, :width])
        targets.append({"boxes": boxes, "labels": labels, "masks": masks[:, :height, :width]})
    return images, targets


if __name__ == "__main__":
    main()
