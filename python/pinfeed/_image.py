"""The picture that a data set of your own returns, and the generator that it is transformed with."""

from __future__ import annotations

import contextlib
import functools
import os
import random
import sys
import warnings
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pinfeed import _native
from pinfeed._errors import ArgumentError, FallbackWarning
from pinfeed._outputs import NumpyOutput, TorchOutput
from pinfeed._transform import Step, Transforms, to_json
from pinfeed._trees import map_leaves

_read_steps = functools.lru_cache(maxsize=256)(_native.Steps)


def _seed() -> int:
    """Outside pinfeed's workers it comes from the generator that torchvision would draw from."""
    if (seed := _native.sample_seed()) is not None:
        return seed
    torch = sys.modules.get("torch")
    return random.getrandbits(64) if torch is None else int(torch.randint(2**63 - 1, (), device="cpu"))


def rng() -> np.random.Generator:
    """In `__getitem__`, a generator that depends only on the loader's seed and the sample's place in the run."""
    return np.random.default_rng(_seed())


class Image(Transforms):
    """A picture and the transforms that wait for it. In a batch it is a tensor of shape `[N, C, H, W]`.

    Making one reads only the header. A loader's workers compute the pixels, without the GIL and from just the
    region that is needed.
    """

    __slots__ = ("_is_tensor", "_picture")

    def __init__(self, picture: _native.Picture, _is_tensor: bool = False) -> None:
        """Use `open`, `from_bytes` or `from_pixels`."""
        if not isinstance(picture, _native.Picture):
            raise TypeError("make an Image with Image.open, Image.from_bytes or Image.from_pixels")
        # Whether it stands for a tensor, and not for Pillow's image.
        self._picture, self._is_tensor = picture, _is_tensor
        if sys.modules.get("torch"):
            introduce_to_torch()

    @staticmethod
    def open(path: str | bytes | os.PathLike[Any]) -> Image:
        """As `PIL.Image.open(path).convert("RGB")`. Pillow, if it is installed, reads what pinfeed does not."""
        return Image(_native.Picture.open(os.fsdecode(path)))

    @staticmethod
    def from_bytes(content: bytes | bytearray | memoryview) -> Image:
        """The picture in a file's content."""
        return Image(_native.Picture.from_bytes(bytes(content)))

    @staticmethod
    def from_pixels(pixels: ArrayLike, *, channels_first: bool = False) -> Image:
        """Of u8 `[H, W]` or `[H, W, C]`, with 1 or 3 channels. They are not copied, so do not change them."""
        return Image(_native.Picture.from_pixels(np.asarray(pixels, order="C"), channels_first))

    @property
    def width(self) -> int:
        """After the transforms so far."""
        return self._picture.size()[2]

    @property
    def height(self) -> int:
        """After the transforms so far."""
        return self._picture.size()[1]

    @property
    def size(self) -> tuple[int, int]:
        """The width and the height, as in Pillow."""
        return self.width, self.height

    @property
    def channels(self) -> int:
        """1 or 3."""
        return self._picture.size()[0]

    @property
    def format(self) -> str:
        """Such as "JPEG". It is "raw" for pixels, and for what Pillow has read."""
        return self._picture.format()

    def convert(self, mode: str) -> Image:
        """To "RGB" or "L", as in Pillow."""
        if mode not in ("RGB", "L"):
            raise ValueError(f'an Image is "RGB" or "L", not {mode!r}')
        return self.grayscale() if mode == "L" else self if self.channels == 3 else self.grayscale(3)

    def follow(self, leader: Image) -> Image:
        """With the geometric transforms of `leader`, whose original has this one's size, or a whole fraction of it."""
        if self._is_normalized():
            raise ArgumentError("only erasing and `channels_last` may follow `normalize`")
        return Image(self._picture.follow(leader._picture), self._is_tensor)

    def random_iou_crop(
        self,
        objects: _native.Objects,
        scale: Sequence[float] = (0.3, 1.0),
        ratio: Sequence[float] = (0.5, 2.0),
        overlaps: Sequence[float] = (0.0, 0.1, 0.3, 0.5, 0.7, 0.9, 1.0),
        trials: int = 40,
    ) -> tuple[Image, _native.Objects]:
        """`RandomIoUCrop`: the crop, and the objects whose centres it holds."""
        if self._is_normalized():
            raise ArgumentError("only erasing and `channels_last` may follow `normalize`")
        picture, kept = objects._iou_crop(self._picture, scale, ratio, overlaps, trials)
        return Image(picture, self._is_tensor), kept

    def locate_points(self, points: ArrayLike) -> NDArray[np.float32]:
        """Where points `[..., 2]` of the original picture are after the transforms so far. A lost one is NaN."""
        given = np.asarray(points, np.float32)
        if given.shape[-1:] != (2,):
            raise ArgumentError(f"points have x and y along their last axis, and these have the shape {given.shape}")
        return np.array(self._picture.locate_points(given.reshape(-1, 2).tolist()), np.float32).reshape(given.shape)

    def to_pixels(self) -> NDArray[Any]:
        """Computes it now, as `[H, W, C]`."""
        column = self._picture.compute()
        array = NumpyOutput().tensor(column)
        return array if column[3] else array.transpose(1, 2, 0)

    def to_tensor(self) -> Any:
        """Computes it now, as torch's `[C, H, W]`."""
        return TorchOutput().tensor(self._picture.compute())

    def _then(self, *steps: Step) -> Image:
        return self._with(_read_steps(to_json(steps)))

    def _with(self, steps: _native.Steps, gives_tensor: bool = False) -> Image:
        picture = self._picture.then(steps, _seed())
        return Image(picture, gives_tensor or self._is_tensor or picture.is_normalized())

    def _computed(self) -> Any:
        """What it stands for."""
        if self._is_tensor:
            return self.to_tensor()
        import PIL.Image

        return PIL.Image.fromarray(self.to_pixels()[..., 0] if self.channels == 1 else self.to_pixels())

    def _is_normalized(self) -> bool:
        return self._picture.is_normalized()

    @classmethod
    def __torch_function__(cls, function: Callable[..., Any], _: object, args: Any = (), kwargs: Any = None) -> Any:
        """So that `torch.stack` and its kin take images, in a `collate_fn` on PyTorch's workers."""
        args, kwargs = map_leaves(lambda leaf: leaf.to_tensor() if type(leaf) is Image else leaf, (args, kwargs or {}))
        return function(*args, **kwargs)

    def __reduce__(self) -> NoReturn:
        raise TypeError("an Image cannot be pickled; collate it first, or take `to_tensor()` or `to_pixels()`")

    def __copy__(self) -> Image:
        return self

    def __deepcopy__(self, _: object) -> Image:
        return self

    def __repr__(self) -> str:
        return f"Image({self.format} {list(self._picture.size())})"


@functools.cache
def introduce_to_torch() -> None:
    """So that an image works where pinfeed does not run it. Version 2's transforms would pass over it in silence."""
    from torch.utils import _pytree, data

    def flatten(image: Image) -> tuple[list[Any], None]:
        warnings.warn(
            "this Image is computed for torchvision; wrap the transform in pinfeed.accelerate",
            FallbackWarning,
            stacklevel=2,
        )
        return [image._computed()], None

    def stack(images: Sequence[Image], collate_fn_map: object) -> Any:
        return data.default_collate([image.to_tensor() for image in images])

    data._utils.collate.default_collate_fn_map[Image] = stack
    data._utils.collate.default_collate_fn_map[_native.Lazy] = lambda rows, collate_fn_map: data.default_collate(
        [np.asarray(row) for row in rows]
    )
    # Two threads may come here at once, and the second is refused.
    with contextlib.suppress(ValueError):
        register = getattr(_pytree, "register_pytree_node", None) or _pytree._register_pytree_node
        register(Image, flatten, lambda leaves, _: next(iter(leaves)))
