"""The data sets for detection and segmentation."""

import numpy as np

from pinfeed import _native
from pinfeed._datasets import Dataset, Path, Storage


class Coco(Dataset):
    """`(Image, Objects)` from a COCO file of instances, keypoints or captions, and the folder of its pictures.

    A label is its category's id, or with `contiguous_labels` its place. `drop_bad_objects` leaves out annotations with
    a malformed box, an unknown category or an unlisted picture, which otherwise make a faulty sample. `upright` says
    that every picture was labelled as its EXIF orientation turns it.
    """

    def __init__(
        self,
        annotations: Path,
        images: Path,
        *,
        contiguous_labels: bool = False,
        drop_bad_objects: bool = False,
        upright: bool = False,
        storage: Storage = "mapped",
    ) -> None:
        source, sizes, image_ids, categories, labels = _native.coco(
            (annotations, images), contiguous_labels, drop_bad_objects, upright, storage
        )
        stated = np.array(sizes, np.int64)
        super().__init__(source, (0, 1), has_objects=True, facts={"sizes": lambda: stated})
        self.image_ids = image_ids
        """Each sample's id in the file, as text."""
        self.object_labels = labels
        """The labels of each sample's objects, to choose a `subset` by."""
        self.categories = dict(categories)
        """The name of each label."""


def mask_folder(
    images: Path,
    masks: Path,
    *,
    image_suffix: str = "",
    mask_suffix: str = "",
    skip_unmasked: bool = False,
    storage: Storage = "mapped",
) -> Dataset:
    """`(Image, Mask)`, where `images/a/1.jpg` has `masks/a/1.png`. A suffix is what ends each name before its dot."""
    source = _native.mask_folder((images, masks), image_suffix, mask_suffix, skip_unmasked, storage)
    return Dataset(source, (0, 1), has_objects=True)
