"""The transforms of pictures, for one `Image` or as a `Transform` for all of a loader's."""

from __future__ import annotations

import json
import warnings
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Literal, TypeAlias, TypeVar

from pinfeed import _native
from pinfeed._errors import ArgumentError

Size: TypeAlias = int | Sequence[int]
Spread: TypeAlias = float | Sequence[float]
Interpolation: TypeAlias = Literal["nearest", "nearest-exact", "bilinear", "bicubic"]
Step: TypeAlias = str | dict[str, Any]
T = TypeVar("T", bound="Transforms")

# Means and standard deviations: `image.normalize(*IMAGENET)`.
IMAGENET = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
CIFAR10 = (0.4914, 0.4822, 0.4465), (0.2470, 0.2435, 0.2616)
CIFAR100 = (0.5071, 0.4865, 0.4409), (0.2673, 0.2564, 0.2762)
MNIST = 0.1307, 0.3081


def step(name: str, *arguments: object) -> Step:
    """A variant of the native module's `Step` or `Transform`."""
    return {name: arguments[0] if len(arguments) == 1 else arguments} if arguments else name


def to_json(steps: Sequence[Step]) -> str:
    try:
        return json.dumps(steps, allow_nan=False, default=lambda value: value.tolist())
    except (AttributeError, ValueError) as cause:
        raise ArgumentError(f"a transform takes finite numbers, and was given {steps}") from cause


def spread_over(count: int, values: Any) -> tuple[Any, ...]:
    """One number for all of `count` places, or values that repeat to fill them."""
    given = tuple(values) if hasattr(values, "__len__") else (values,)
    if not given or count % len(given):
        raise ArgumentError(f"give one number or {count}, not {values!r}")
    return given * (count // len(given))


def _around(centre: float, spread: Spread, least: float = float("-inf")) -> tuple[float, ...]:
    return tuple(spread) if isinstance(spread, Sequence) else (max(least, centre - spread), centre + spread)


class Transforms(ABC):
    """Each gives a new value, and has torchvision's meaning. Sizes are one number or `(height, width)`.

    A random one draws from the sample's own generator. Where it takes a number or a pair, `0.4` is `(0.6, 1.4)`.
    """

    __slots__ = ()

    @abstractmethod
    def _then(self: T, *steps: Step) -> T: ...

    def _do(self: T, name: str, *arguments: object) -> T:
        return self._then({"image": step(name, *arguments)})

    def with_interpolation(self: T, interpolation: Interpolation) -> T:
        """For all later transforms. Without it, each has torchvision's default."""
        return self._do("with_interpolation", interpolation)

    def with_fill(self: T, fill: int | Sequence[int]) -> T:
        """The colour of later borders and uncovered corners. It is black by default."""
        return self._do("with_fill", spread_over(3, fill))

    def resize(self: T, size: Size, max_size: int | None = None) -> T:
        """To `(height, width)`, or so that the shorter side is `size` and the longer at most `max_size`."""
        if isinstance(size, Sequence) and len(size) != 1:
            return self._do("resize", *spread_over(2, size))
        return self._do("resize_shorter", *spread_over(1, size), max_size)

    def crop(self: T, top: int, left: int, height: int, width: int) -> T:
        """What lies outside the picture has the fill."""
        return self._do("crop", top, left, height, width)

    def center_crop(self: T, size: Size) -> T:
        """A picture that is too small gets a border."""
        return self._do("center_crop", *spread_over(2, size))

    def pad(self: T, padding: Size, mode: Literal["constant", "edge", "reflect", "symmetric"] = "constant") -> T:
        """By one number, `(left and right, top and bottom)` or `(left, top, right, bottom)`."""
        return self._do("pad", spread_over(4, padding), mode)

    def pad_if_needed(self: T, size: Size) -> T:
        """Adds on both sides what it lacks of `size`, as `RandomCrop(pad_if_needed=True)` does."""
        return self._do("pad_if_needed", *spread_over(2, size), "constant")

    def flip(self: T) -> T:
        """Swaps left and right."""
        return self._do("flip")

    def vertical_flip(self: T) -> T:
        """Swaps top and bottom."""
        return self._do("vertical_flip")

    def upright(self: T) -> T:
        """Turns it as its EXIF orientation says, which is otherwise ignored."""
        return self._do("upright")

    def rotate(self: T, degrees: float) -> T:
        """Anticlockwise about the centre, keeping the size."""
        return self.affine(-degrees)

    def affine(
        self: T, degrees: float, translate: Sequence[float] = (0, 0), scale: float = 1, shear: Sequence[float] = (0, 0)
    ) -> T:
        """Clockwise, and by pixels along x and y."""
        return self._do("affine", degrees, translate, scale, shear)

    def perspective(self: T, startpoints: Sequence[Sequence[float]], endpoints: Sequence[Sequence[float]]) -> T:
        """Moves four points to four others."""
        return self._do("perspective", startpoints, endpoints)

    def random_resized_crop(
        self: T, size: Size, scale: Sequence[float] = (0.08, 1.0), ratio: Sequence[float] = (3 / 4, 4 / 3)
    ) -> T:
        """`RandomResizedCrop`."""
        return self._do("random_resized_crop", spread_over(2, size), scale, ratio)

    def random_crop(self: T, size: Size, padding: Size = 0) -> T:
        """`RandomCrop`. For another mode of padding, call `pad` first."""
        return (self.pad(padding) if padding else self)._do("random_crop", *spread_over(2, size))

    def random_zoom_out(self: T, side_range: Sequence[float] = (1.0, 4.0), p: float = 0.5) -> T:
        """`RandomZoomOut`, onto the fill."""
        return self._do("random_zoom_out", side_range, p)

    def random_flip(self: T, p: float = 0.5) -> T:
        """`RandomHorizontalFlip`."""
        return self._do("maybe", p, ["flip"])

    def random_vertical_flip(self: T, p: float = 0.5) -> T:
        """`RandomVerticalFlip`."""
        return self._do("maybe", p, ["vertical_flip"])

    def random_rotation(self: T, degrees: Spread) -> T:
        """`RandomRotation`."""
        return self._do("random_rotation", _around(0, degrees))

    def random_affine(
        self: T,
        degrees: Spread,
        translate: Sequence[float] = (0, 0),
        scale: Sequence[float] = (1, 1),
        shear: tuple[Spread, Spread] = (0, 0),
    ) -> T:
        """`RandomAffine`, with `shear` along x and then y."""
        return self._do("random_affine", _around(0, degrees), translate, scale, *(_around(0, part) for part in shear))

    def random_perspective(self: T, distortion_scale: float = 0.5, p: float = 0.5) -> T:
        """`RandomPerspective`."""
        return self._do("random_perspective", distortion_scale, p)

    def color_jitter(
        self: T, brightness: Spread = 0, contrast: Spread = 0, saturation: Spread = 0, hue: Spread = 0
    ) -> T:
        """`ColorJitter`."""
        factors = (_around(1, factor, least=0) for factor in (brightness, contrast, saturation))
        return self._do("color_jitter", *factors, _around(0, hue))

    def grayscale(self: T, channels: int = 1) -> T:
        """With 1 channel, or 3 equal ones."""
        return self._do("grayscale", channels)

    def random_grayscale(self: T, p: float = 0.1) -> T:
        """`RandomGrayscale`."""
        return self._do("random_grayscale", p)

    def gaussian_blur(self: T, kernel_size: int, sigma: float) -> T:
        """With a square kernel of an odd size."""
        return self.random_gaussian_blur(kernel_size, (sigma, sigma))

    def random_gaussian_blur(self: T, kernel_size: int, sigma: Sequence[float] = (0.1, 2.0)) -> T:
        """`GaussianBlur`."""
        return self._do("random_gaussian_blur", kernel_size, sigma)

    def adjust_brightness(self: T, factor: float) -> T:
        """Multiplies the levels."""
        return self._do("adjust_brightness", factor)

    def adjust_contrast(self: T, factor: float) -> T:
        """Multiplies each level's distance from the mean grey."""
        return self._do("adjust_contrast", factor)

    def adjust_saturation(self: T, factor: float) -> T:
        """Multiplies each level's distance from its pixel's grey."""
        return self._do("adjust_saturation", factor)

    def adjust_hue(self: T, turn: float) -> T:
        """By a share of the colour wheel, from -0.5 to 0.5."""
        return self._do("adjust_hue", turn)

    def adjust_sharpness(self: T, factor: float) -> T:
        """Softens below 1, and sharpens above it."""
        return self._do("adjust_sharpness", factor)

    def posterize(self: T, bits: int) -> T:
        """Keeps the highest `bits` of each level."""
        return self._do("posterize", bits)

    def solarize(self: T, threshold: int) -> T:
        """Inverts the levels at and above `threshold`."""
        return self._do("solarize", threshold)

    def invert(self: T) -> T:
        """Inverts all levels."""
        return self.solarize(0)

    def autocontrast(self: T) -> T:
        """Stretches each channel from 0 to 255."""
        return self._do("autocontrast")

    def equalize(self: T) -> T:
        """Makes each channel's levels about equally frequent."""
        return self._do("equalize")

    def rand_augment(self: T, num_ops: int = 2, magnitude: int = 9) -> T:
        """torchvision's `RandAugment`."""
        return self._do("rand_augment", num_ops, magnitude)

    def timm_rand_augment(self: T, config: str, interpolation: Interpolation | None = None) -> T:
        """timm's, from a text such as "rand-m9-mstd0.5-inc1"."""
        return self._do("timm_rand_augment", config, interpolation)

    def trivial_augment_wide(self: T) -> T:
        """`TrivialAugmentWide`."""
        return self._do("trivial_augment_wide")

    def auto_augment(self: T, policy: Literal["imagenet", "cifar10", "svhn"] = "imagenet") -> T:
        """`AutoAugment`."""
        return self._do("auto_augment", policy)

    def aug_mix(
        self: T,
        severity: int = 3,
        mixture_width: int = 3,
        chain_depth: int | None = None,
        alpha: float = 1.0,
        all_ops: bool = True,
    ) -> T:
        """`AugMix`."""
        return self._do("aug_mix", severity, mixture_width, chain_depth, alpha, all_ops)

    def random_erasing(
        self: T, p: float = 0.5, scale: Sequence[float] = (0.02, 0.33), ratio: Sequence[float] = (0.3, 3.3)
    ) -> T:
        """`RandomErasing`: with 0 after `normalize`, and with the fill before it."""
        if self._is_normalized():
            erasing = {"probability": p, "count": (1, 1), "scale": scale, "ratio": ratio}
            return self._then(step("erase", erasing | {"value": step("constant", (0, 0, 0))}))
        return self._do("random_erasing", p, scale, ratio)

    def normalize(
        self: T, mean: Spread = 0, std: Spread = 1, dtype: Literal["float32", "float16", "bfloat16"] = "float32"
    ) -> T:
        """`ToTensor` and `Normalize`. A picture that is not normalised is u8."""
        means, deviations = spread_over(3, mean), spread_over(3, std)
        if max(*means, *deviations) > 1:
            warnings.warn("`normalize` takes statistics from 0 to 1; divide those of levels by 255", stacklevel=2)
        return self._then(step("normalize", dtype, means, deviations))

    def channels_last(self: T) -> T:
        """Keeps a pixel's channels side by side: torch changes only the strides, and the others give `[H, W, C]`."""
        return self._then("channels_last")

    @abstractmethod
    def _is_normalized(self) -> bool: ...


class Transform(Transforms):
    """Transforms for every picture of a `Loader`: `Transform().random_resized_crop(224).normalize(*IMAGENET)`."""

    __slots__ = ("_steps",)

    def __init__(self) -> None:
        self._steps: tuple[Step, ...] = ()

    def _then(self, *steps: Step) -> Transform:
        _native.Steps(to_json(steps))
        longer = Transform()
        longer._steps = self._steps + steps
        return longer

    def _is_normalized(self) -> bool:
        return any("normalize" in known for known in self._steps)

    def __repr__(self) -> str:
        return f"Transform({to_json(self._steps)})"
