"""Detection and segmentation, against torchvision's version 2."""

import json
import subprocess
import sys

import numpy as np
import pytest
import torch
from PIL import Image as Pillow
from support import CHECKOUT, PyTorchs, assert_same, programs, run_python
from torchvision import tv_tensors
from torchvision.transforms import InterpolationMode
from torchvision.transforms.v2 import functional as F

import pinfeed
from pinfeed import Image, Mask, MaskStack, Objects, Padded, Ragged, Raster
from pinfeed.torch import DataLoader

SIZES = [(40, 60), (60, 40), (44, 64), (64, 48)]
BOXES = [[[4, 6, 20, 10], [10, 20, 24, 16]], [], [[30, 8, 12, 30]], [[2, 2, 8, 8]]]


@pytest.fixture
def root(tmp_path):
    """A COCO file whose masks fill their boxes, and a folder of masks of the same."""
    images, annotations = [], []
    for name in ("images", "masks"):
        (tmp_path / name).mkdir()
    for number, ((height, width), boxes) in enumerate(zip(SIZES, BOXES, strict=True)):
        pixels = np.random.default_rng(number).integers(256, size=(height, width, 3), dtype=np.uint8)
        Pillow.fromarray(pixels).save(tmp_path / f"images/{number}.png")
        Pillow.fromarray(masks_of(number).sum(0, np.uint8)).save(tmp_path / f"masks/{number}.png")
        images.append({"id": 10 + number, "file_name": f"{number}.png", "height": height, "width": width})
        for x, y, w, h in boxes:
            outline = [x, y, x + w, y, x + w, y + h, x, y + h]
            entry = {"id": len(annotations), "image_id": 10 + number, "category_id": 7, "bbox": [x, y, w, h]}
            annotations.append(entry | {"segmentation": [outline]})
    file = {"images": images, "annotations": annotations, "categories": [{"id": 7, "name": "box"}]}
    (tmp_path / "coco.json").write_text(json.dumps(file))
    return tmp_path


def masks_of(number):
    masks = np.zeros((len(BOXES[number]), *SIZES[number]), np.uint8)
    for mask, (x, y, w, h) in zip(masks, BOXES[number], strict=True):
        mask[y : y + h, x : x + w] = 1
    return masks


def coco_of(root):
    return pinfeed.Coco(root / "coco.json", root / "images")


def prepare(sample):
    image, objects = sample
    image = image.resize(50, max_size=70).flip()
    targets = objects.follow(image)
    return {
        "images": Padded(image.normalize(*pinfeed.IMAGENET), multiple=8, mask=True),
        "boxes": Ragged(targets.boxes()),
        "labels": Padded(targets.labels(), -1),
        "masks": Ragged(targets.masks().to_multiple_of(8)),
        "id": objects.image_id,
    }


def test_a_batch_has_torchvisions_boxes_and_masks_and_is_padded_after_normalising(root):
    coco = coco_of(root)
    assert (coco.categories, coco.image_ids[0], coco.sizes().tolist()) == ({7: "box"}, "10", [*map(list, SIZES)])
    assert coco.object_labels == [[7, 7], [], [7], [7]]
    (batch,) = pinfeed.Loader(coco.map(prepare), batch_size=4, output="torch")
    assert batch["id"].tolist() == [10, 11, 12, 13]
    assert batch["labels"].values.tolist() == [[7, 7], [-1, -1], [7, -1], [7, -1]]
    assert batch["images"].values.shape == (4, 3, 72, 72)
    for number, (boxes, masks) in enumerate(zip(batch["boxes"].split(), batch["masks"].split(), strict=True)):
        given = torch.tensor(BOXES[number], dtype=torch.float32).reshape(-1, 4)
        given = tv_tensors.BoundingBoxes(given, format="XYWH", canvas_size=SIZES[number])
        theirs = F.horizontal_flip(F.resize(F.convert_bounding_box_format(given, new_format="XYXY"), 50, max_size=70))
        height, width = theirs.canvas_size
        assert batch["images"].lengths[number].tolist() == [height, width]
        assert torch.allclose(boxes, theirs, atol=1e-4)
        if len(masks):
            resized = F.resize_image(torch.tensor(masks_of(number)), [height, width], InterpolationMode.NEAREST_EXACT)
            assert torch.equal(masks, F.pad(resized.flip(-1), [0, 0, 72 - width, 72 - height]))
        alone = coco[number][0].resize(50, max_size=70).flip().normalize(*pinfeed.IMAGENET).to_tensor()
        assert torch.equal(batch["images"].values[number], F.pad(alone, [0, 0, 72 - width, 72 - height]))
        assert batch["images"].mask[number].sum() == height * width


def test_the_data_loader_gives_the_same_batches(root):
    mapped = coco_of(root).map(prepare)
    loader = DataLoader(mapped, batch_size=2, num_workers=2)
    assert "pinfeed's threads" in loader.explain()
    assert_same(list(loader), list(pinfeed.Loader(mapped, batch_size=2, output="torch")))


def test_a_collate_fn_gets_each_samples_own_tensors(root):
    def own(sample):
        return sample[0], sample[1].follow(sample[0]).masks()

    (batch,) = DataLoader(coco_of(root).map(own), batch_size=4, collate_fn=list)
    assert [masks.numpy().tolist() for _, masks in batch] == [masks_of(number).tolist() for number in range(4)]
    with pytest.raises(pinfeed.Error, match="do the work of a `collate_fn`"):
        list(DataLoader(coco_of(root).map(prepare), batch_size=4, collate_fn=list))


def test_random_crops_repeat_for_any_workers_and_keep_masks_in_their_boxes(root):
    def ssd(sample):
        image, objects = sample[0].random_zoom_out().random_iou_crop(sample[1])
        image = image.pad_if_needed(16).random_flip()
        targets = objects.follow(image)
        return Padded(image), Ragged(targets.boxes()), Ragged(targets.masks())

    loaders = [pinfeed.Loader(coco_of(root).map(ssd), batch_size=4, num_workers=n, output="torch") for n in (0, 3)]
    runs = [[batch for _ in range(5) for batch in loader] for loader in loaders]
    assert_same(*runs)
    assert len({images.values.shape for images, _, _ in runs[0]}) > 1
    for _, boxes, masks in runs[0]:
        for box, mask in zip(boxes.values.tolist(), masks.values, strict=True):
            rows, columns = mask.nonzero().T
            assert box == [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]


def test_objects_of_your_own_follow_with_their_points():
    image = Image.from_pixels(np.zeros((20, 30, 3), np.uint8))
    points = {
        "keypoints": [[[2, 3, 2], [8, 3, 1]], [[25, 5, 2], [0, 0, 0]]],
        "keypoint_names": ["left_eye", "right_eye"],
    }
    masks = MaskStack.from_pixels(np.ones((2, 20, 30), bool))
    objects = Objects(image, [[1, 2, 8, 4], [22, 2, 6, 6]], np.array([4, 5]), format="xywh", masks=masks, **points)
    moved = image.crop(0, 0, 10, 20).flip()
    targets = objects.relabel({4: 1, 5: 2}).follow(moved)
    assert (targets.boxes("xywh").tolist(), targets.labels().tolist()) == ([[11, 2, 8, 4]], [1])
    assert targets.keypoints().tolist() == [[[12, 3, 1], [18, 3, 2]]]
    assert np.asarray(targets.masks()).shape == (1, 10, 20)
    np.testing.assert_equal(moved.locate_points([[2, 3], [25, 5]]), [[18, 3], [np.nan, np.nan]])
    assert Objects(image, [], [], format="xyxy").follow(moved).boxes().shape == (0, 4)
    with pytest.raises(pinfeed.Error, match="object 1"):
        Objects(image, [[1, 2, 8, 4], [22, 2, 6, 6]], [4, 5], format="xyxy")
    with pytest.raises(pinfeed.ArgumentError, match=r"shape \[1, 4\]"):
        Objects(image, [[1, 2, 8, 4], [1, 2, 8, 4]], [4], format="xyxy")


def test_a_faulty_annotation_is_named_and_follows_the_policy(root):
    file = json.loads((root / "coco.json").read_text())
    file["annotations"][2]["category_id"] = 99
    (root / "coco.json").write_text(json.dumps(file))
    mapped = pinfeed.open(root / "coco.json", images=root / "images").map(prepare)
    with pytest.raises(pinfeed.Error, match=r"coco\.json.*annotations\[2\]"):
        list(pinfeed.Loader(mapped, batch_size=4))
    (batch,) = pinfeed.Loader(mapped, batch_size=4, on_fault="skip", quiet=True)
    assert batch["id"].tolist() == [10, 11, 13]


def test_a_subset_is_grouped_by_shape(root):
    part = coco_of(root).subset([3, 2, 1, 0])
    order = pinfeed.Order.aspect_ratio_buckets(part.sizes())
    batches = pinfeed.Loader(part.map(lambda sample: sample[1].image_id), batch_size=2, order=order)
    assert sorted(sorted(batch.tolist()) for batch in batches) == [[10, 12], [11, 13]]


def test_masks_follow_a_loaders_transform_and_other_labels_are_refused(root):
    transform = pinfeed.Transform().center_crop(32).flip()
    ((_, masks),) = pinfeed.Loader(
        pinfeed.mask_folder(root / "images", root / "masks"), transform=transform, batch_size=4
    )
    theirs = [F.center_crop(torch.tensor(masks_of(number).sum(0, np.uint8)), [32]).flip(-1) for number in range(4)]
    assert masks.tolist() == torch.stack(theirs).tolist()
    with pytest.raises(pinfeed.ArgumentError, match="would not reach the sample's Objects"):
        list(pinfeed.Loader(coco_of(root), transform=transform))
    with pytest.raises(pinfeed.ArgumentError, match="a batch holds no `Objects`"):
        list(pinfeed.Loader(coco_of(root)))


def test_rasters_and_wide_masks_keep_their_values_under_one_crop(tmp_path):
    depth = np.arange(20 * 30, dtype=np.uint16).reshape(20, 30) * 100
    Pillow.fromarray(depth).save(tmp_path / "depth.png")

    class Scenes:
        def __len__(self):
            return 6

        def __getitem__(self, index):
            raster = Raster.open(tmp_path / "depth.png").random_crop((8, 9)).random_flip()
            bands = Raster.from_pixels(np.stack([depth] * 5, -1)).follow(raster).cast("float32")
            return raster, bands, Mask.open(tmp_path / "depth.png").wide().follow(raster)

    ((rasters, bands, masks),) = pinfeed.Loader(Scenes(), batch_size=6)
    assert (rasters.dtype, rasters.shape, bands.shape, masks.dtype) == (np.uint16, (6, 1, 8, 9), (6, 5, 8, 9), np.int32)
    assert (rasters == bands).all()
    assert (rasters[:, 0] == masks).all()
    assert len(set(masks[:, 0, 0].tolist())) > 1
    assert np.asarray(Raster.open(tmp_path / "depth.png").crop(1, 2, 3, 4)).tolist() == [depth[1:4, 2:6].tolist()]
    assert next(iter(PyTorchs(Scenes(), batch_size=2)))[1].shape == (2, 5, 8, 9)


def test_a_fill_that_does_not_fit_is_refused():
    with pytest.raises(pinfeed.ArgumentError, match="a class"):
        Padded(Mask.from_pixels(np.zeros((2, 2), np.uint8)))
    with pytest.raises(pinfeed.ArgumentError, match=r"`fill`.*-1"):
        Padded(np.zeros(3, np.uint8), -1)
    (batch,) = pinfeed.Loader([Padded(np.ones(n, np.float32), 0.1) for n in (1, 2)], batch_size=2)
    assert batch.values.tolist() == np.float32([[1, 0.1], [1, 1]]).tolist()


def test_the_manuals_program_and_the_example_run(root):
    (program,) = programs("docs/detection.md")
    run_python(program.replace("instances_train2017.json", "coco.json").replace("train2017", "images"), cwd=root)
    command = [sys.executable, CHECKOUT / "examples/mask_rcnn.py", "coco.json", "images", "--size=32", "--epochs=1"]
    printed = subprocess.run([*command, "--batch-size=4"], cwd=root, check=True, capture_output=True, text=True).stdout
    assert np.isfinite(float(printed.split("loss ")[1].split()[0]))
