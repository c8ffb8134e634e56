"""The data that all loaders read. Each part is made when it is first needed, and kept for later runs."""

import hashlib
import random
import shutil
import statistics
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from peers.job import classes_in, pictures_in

MOSAIC_SIZE, TILE_SIZE = (4000, 3000), (500, 375)
# Each format's ending, and Pillow's options.
FORMATS: dict[str, tuple[str, dict[str, int]]] = {
    "progressive": (".jpg", {"quality": 90, "progressive": True}),
    "png": (".png", {"compress_level": 3}),
    "webp": (".webp", {"quality": 85}),
}
TOKENS = 500_000_000
MEASURED_HEADERS = 2000


def made_once(path: Path, make: Callable[[Path], object]) -> Path:
    """Have `make` fill a draft and rename it, so that an interrupted run leaves nothing half made."""
    if not path.exists():
        print(f"making {path}", file=sys.stderr)
        drafts = path.with_name(f"{path.name}.draft")
        shutil.rmtree(drafts, ignore_errors=True)
        drafts.mkdir(parents=True)
        make(drafts / path.name)
        (drafts / path.name).rename(path)
        drafts.rmdir()
    return path


class Data:
    """The user's photographs, and what is made from them under `cache`."""

    def __init__(self, given: Path, cache: Path, cores: int) -> None:
        if not given.is_dir():
            sys.exit(f"{given} is not a folder")
        self.given, self.cache, self.cores = given.resolve(), cache.resolve(), cores
        in_classes = [path for folder in classes_in(self.given) for path in pictures_in(folder)]
        self.is_flat = not in_classes
        self.photographs = in_classes or pictures_in(self.given)
        if not self.photographs:
            sys.exit(f"{given} has no .jpg or .jpeg files, in itself or in class folders")
        listing = repr([(str(path), path.stat().st_size) for path in self.photographs])
        self.derived = self.cache / hashlib.sha256(listing.encode()).hexdigest()[:12]

    @property
    def files(self) -> int:
        """How many files `tree` holds."""
        return len(self.photographs) * (2 if self.is_flat else 1)

    @cached_property
    def mean_pixels(self) -> float:
        def pixels(path: Path) -> int:
            with Image.open(path) as image:
                return int(image.width * image.height)

        some = random.Random(0).sample(self.photographs, min(len(self.photographs), MEASURED_HEADERS))
        return statistics.fmean(map(pixels, some))

    def tree(self) -> Path:
        """Class folders: the user's own, or a class for each photograph of a flat folder."""
        return made_once(self.derived / "photographs", self.copy_twice) if self.is_flat else self.given

    def copy_twice(self, root: Path) -> None:
        for number, photograph in enumerate(self.photographs):
            folder, content = root / f"{number:07}", photograph.read_bytes()
            folder.mkdir(parents=True)
            (folder / "a.jpg").write_bytes(content)
            # One byte more, so that the two share no entry in an index or a cache.
            (folder / "b.jpg").write_bytes(content + b"\0")

    def saved_as(self, name: str) -> Path:
        """The photographs in one of `FORMATS`, up to 1,000 for each two cores."""
        (ending, options), photographs = FORMATS[name], self.photographs[: max(1000, 500 * self.cores)]

        def make(root: Path) -> None:
            def save(number: int) -> None:
                with Image.open(photographs[number]) as image:
                    image.convert("RGB").save(root / f"all/{number:07}{ending}", **options)

            (root / "all").mkdir(parents=True)
            with ThreadPoolExecutor(self.cores) as pool:
                list(pool.map(save, range(len(photographs))))

        return made_once(self.derived / f"{name}-{len(photographs)}", make)

    def mosaics(self) -> Path:
        """Files of a camera's size, tiled from the photographs: six batches of 8 for each core, up to 1,024."""
        count = min(48 * self.cores, 1024)

        def make(root: Path) -> None:
            (root / "all").mkdir(parents=True)
            with ThreadPoolExecutor(self.cores) as pool:
                list(pool.map(lambda n: self.mosaic(n).save(root / f"all/{n:04}.jpg", quality=90), range(count)))

        return made_once(self.derived / f"mosaics-{count}", make)

    def mosaic(self, seed: int) -> Image.Image:
        choose, mosaic = random.Random(seed).choice, Image.new("RGB", MOSAIC_SIZE)
        for top in range(0, MOSAIC_SIZE[1], TILE_SIZE[1]):
            for left in range(0, MOSAIC_SIZE[0], TILE_SIZE[0]):
                with Image.open(choose(self.photographs)) as tile:
                    mosaic.paste(ImageOps.fit(tile.convert("RGB"), TILE_SIZE), (left, top))
        return mosaic

    def cifar(self) -> Path:
        def make(path: Path) -> None:
            np.save(path, np.random.default_rng(0).integers(256, size=(50_000, 32, 32, 3), dtype=np.uint8))

        return made_once(self.cache / "cifar.npy", make)

    def tokens(self) -> Path:
        def make(path: Path) -> None:
            np.random.default_rng(0).integers(50_257, size=TOKENS, dtype=np.uint16).tofile(path)

        return made_once(self.cache / "tokens.bin", make)
