"""The readers of torchvision's transforms, of version 1 and of version 2."""

import functools
import math
import sys
from typing import Any

import numpy as np

from pinfeed._recipes import recipe
from pinfeed._recipes.recipe import Recipe, require
from pinfeed._transform import spread_over, step

reads = functools.partial(recipe.reads, "torchvision.transforms")
PILLOW = "Pillow's image"


def interpolation_name(interpolation: Any) -> str:
    name = str(getattr(interpolation, "value", interpolation))
    require(name in ("nearest", "nearest-exact", "bilinear", "bicubic"), f"pinfeed has no interpolation {name}")
    return name


def resize_with(into: Recipe, interpolation: Any, antialias: Any) -> None:
    name = interpolation_name(interpolation)
    if into.holds == PILLOW:
        require("nearest" not in name, "Pillow's nearest resize breaks ties in its own way; convert to a tensor first")
    elif name in ("bilinear", "bicubic"):
        require(antialias is True, "pinfeed's resize is antialiased; set antialias=True")
        require(into.is_v2 or name == "bilinear", "on a tensor, version 1 keeps bicubic overshoot; use version 2")
    require(
        into.holds != "floats" or name != "bicubic", "on floats it keeps its overshoot; move it before the conversion"
    )
    into.add_move("with_interpolation", name)


def warp_with(into: Recipe, interpolation: Any, fill: Any) -> None:
    into.add("with_interpolation", interpolation_name(interpolation))
    into.fill_with(fill)


def _ratio(ratio: Any, log_ratio: Any) -> Any:
    """Version 2 draws from the logarithms, which it takes once."""
    agree = log_ratio is None or all(map(lambda a, b: abs(math.log(a) - b) < 1e-5, ratio, log_ratio.tolist()))
    require(agree, "its ratio was changed after it was made; make a new one")
    return ratio


# Containers


@reads("Compose")
def compose(into: Recipe, transforms: Any) -> None:
    for transform in transforms:
        into.read(transform)


@reads("RandomApply")
def random_apply(into: Recipe, transforms: Any, p: float) -> None:
    into.add_move("maybe", p, into.of_parts(transforms))


@reads("RandomChoice")
def random_choice(into: Recipe, transforms: Any, p: Any) -> None:
    weights = [1] * len(transforms) if p is None else p
    require(min(weights) >= 0 < sum(weights), "its weights are not positive")
    into.add_move("choice", [(weight, into.of_parts([one])) for weight, one in zip(weights, transforms, strict=True)])


@reads("RandomOrder")
def random_order(into: Recipe, transforms: Any) -> None:
    into.add_move("shuffled", [into.of_parts([one]) for one in transforms])


@reads("ImageClassification")
def preset(
    into: Recipe, crop_size: Any, resize_size: Any, mean: Any, std: Any, interpolation: Any, antialias: Any
) -> None:
    resize(into, resize_size, interpolation, None, antialias)
    center_crop(into, crop_size)
    into.holds, into.is_tv_image = "floats", False
    normalize(into, mean, std, False)


# Geometry


@reads("Resize")
def resize(into: Recipe, size: Any, interpolation: Any, max_size: int | None, antialias: Any) -> None:
    resize_with(into, interpolation, antialias)
    if isinstance(size, int) or len(size) == 1:
        (side,) = spread_over(1, size)
        require(max_size is None or max_size > side, "its max_size is not above its size")
        into.add_move("resize_shorter", side, max_size)
    else:
        require(max_size is None, "it has a max_size beside two sides")
        into.add_move("resize", *size)


@reads("CenterCrop")
def center_crop(into: Recipe, size: Any) -> None:
    into.fill_with(0)
    into.add_move("center_crop", *spread_over(2, size))


@reads("Pad")
def pad(into: Recipe, padding: Any, fill: Any, padding_mode: str) -> None:
    into.fill_with(fill)
    into.add("pad", spread_over(4, padding), padding_mode)


@reads("RandomCrop")
def random_crop(into: Recipe, size: Any, padding: Any, pad_if_needed: bool, fill: Any, padding_mode: str) -> None:
    if padding is not None or pad_if_needed:
        into.fill_with(fill)
    if padding is not None:
        # Version 2 keeps it as left, right, top and bottom.
        into.add(
            "pad", [padding[side] for side in (0, 2, 1, 3)] if into.is_v2 else spread_over(4, padding), padding_mode
        )
    if pad_if_needed:
        require(not (into.is_v2 and padding and padding_mode in ("reflect", "symmetric")), "it mirrors for two reasons")
        into.add("pad_if_needed", *size, padding_mode)
    into.add_move("random_crop", *size)


@reads("RandomResizedCrop")
def random_resized_crop(
    into: Recipe, size: Any, scale: Any, ratio: Any, interpolation: Any, antialias: Any, _log_ratio: Any = None
) -> None:
    resize_with(into, interpolation, antialias)
    into.add_move("random_resized_crop", size, scale, _ratio(ratio, _log_ratio))


@reads("RandomHorizontalFlip")
def random_flip(into: Recipe, p: float) -> None:
    into.add_move("maybe", p, ["flip"])


@reads("RandomVerticalFlip")
def random_vertical_flip(into: Recipe, p: float) -> None:
    into.add_move("maybe", p, ["vertical_flip"])


@reads("RandomRotation")
def random_rotation(into: Recipe, degrees: Any, interpolation: Any, expand: bool, center: Any, fill: Any) -> None:
    require(not expand and center is None, "pinfeed turns about the centre, and does not expand")
    warp_with(into, interpolation, fill)
    into.add("random_rotation", degrees)


@reads("RandomAffine")
def random_affine(
    into: Recipe, degrees: Any, translate: Any, scale: Any, shear: Any, interpolation: Any, fill: Any, center: Any
) -> None:
    require(center is None, "pinfeed turns about the centre")
    warp_with(into, interpolation, fill)
    shears = [*(shear or ()), 0, 0, 0, 0]
    into.add("random_affine", degrees, translate or (0, 0), scale or (1, 1), shears[:2], shears[2:4])


@reads("RandomPerspective")
def random_perspective(into: Recipe, distortion_scale: float, p: float, interpolation: Any, fill: Any) -> None:
    warp_with(into, interpolation, fill)
    into.add("random_perspective", distortion_scale, p)


# Colour


@reads("ColorJitter")
def color_jitter(into: Recipe, brightness: Any, contrast: Any, saturation: Any, hue: Any) -> None:
    into.add("color_jitter", brightness or (1, 1), contrast or (1, 1), saturation or (1, 1), hue or (0, 0))


@reads("Grayscale")
def grayscale(into: Recipe, num_output_channels: int) -> None:
    require(into.is_v2 or into.holds == PILLOW or into.channels == 3, "version 1 leaves a grey tensor as it is")
    into.add("grayscale", num_output_channels)
    into.channels = num_output_channels


@reads("RandomGrayscale")
def random_grayscale(into: Recipe, p: float) -> None:
    into.add("random_grayscale", p)


@reads("RGB")
def rgb(into: Recipe) -> None:
    into.add("rgb")
    into.channels = 3


@reads("GaussianBlur")
def gaussian_blur(into: Recipe, kernel_size: Any, sigma: Any) -> None:
    require(kernel_size[0] == kernel_size[1], "pinfeed's kernel is square")
    into.add("random_gaussian_blur", kernel_size[0], sigma)


@reads("RandomInvert")
def random_invert(into: Recipe, p: float) -> None:
    random_solarize(into, p, 0)


@reads("RandomSolarize")
def random_solarize(into: Recipe, p: float, threshold: float) -> None:
    into.add("maybe", p, [step("solarize", math.ceil(threshold))])


@reads("RandomPosterize")
def random_posterize(into: Recipe, p: float, bits: int) -> None:
    into.add("maybe", p, [step("posterize", bits)])


@reads("RandomAdjustSharpness")
def random_sharpness(into: Recipe, p: float, sharpness_factor: float) -> None:
    into.add("maybe", p, [step("adjust_sharpness", sharpness_factor)])


@reads("RandomAutocontrast")
def random_autocontrast(into: Recipe, p: float) -> None:
    into.add("maybe", p, ["autocontrast"])


@reads("RandomEqualize")
def random_equalize(into: Recipe, p: float) -> None:
    into.add("maybe", p, ["equalize"])


# Automatic augmentations


@reads("RandAugment")
def rand_augment(
    into: Recipe, num_ops: int, magnitude: int, num_magnitude_bins: int, interpolation: Any, fill: Any
) -> None:
    require(num_magnitude_bins == 31, "pinfeed has 31 bins of magnitude")
    warp_with(into, interpolation, fill)
    into.add("rand_augment", num_ops, magnitude)


@reads("TrivialAugmentWide")
def trivial_augment_wide(into: Recipe, num_magnitude_bins: int, interpolation: Any, fill: Any) -> None:
    require(num_magnitude_bins == 31, "pinfeed has 31 bins of magnitude")
    warp_with(into, interpolation, fill)
    into.add("trivial_augment_wide")


@reads("AutoAugment")
def auto_augment(
    into: Recipe, policy: Any, interpolation: Any, fill: Any, policies: Any = None, _policies: Any = None
) -> None:
    published = sys.modules["torchvision.transforms"].AutoAugment(policy).policies
    require((policies or _policies) == published, "its policies have been changed")
    warp_with(into, interpolation, fill)
    into.add("auto_augment", policy.value)


@reads("AugMix")
def aug_mix(
    into: Recipe,
    severity: int,
    mixture_width: int,
    chain_depth: int,
    alpha: float,
    all_ops: bool,
    interpolation: Any,
    fill: Any,
    _PARAMETER_MAX: int,
) -> None:
    require(_PARAMETER_MAX == 10, "pinfeed has 10 bins of severity")
    warp_with(into, interpolation, fill)
    into.add("aug_mix", severity, mixture_width, chain_depth if chain_depth > 0 else None, alpha, all_ops)


# Tensors


@reads("ToTensor")
def to_tensor(into: Recipe) -> None:
    torch = sys.modules["torch"]
    require(into.holds == PILLOW, "it is given a tensor")
    require(torch.get_default_dtype() is torch.float32, "torch's default type is not float32")
    into.holds = "floats"


@reads("PILToTensor")
def pil_to_tensor(into: Recipe) -> None:
    require(into.holds == PILLOW or into.is_v2, "it is given a tensor")
    into.holds = "u8" if into.holds == PILLOW else into.holds


@reads("ToImage")
def to_image(into: Recipe) -> None:
    pil_to_tensor(into)
    into.is_tv_image = True


@reads("ToPureTensor")
def to_pure_tensor(into: Recipe) -> None:
    into.is_tv_image = False


@reads("Identity")
def identity(into: Recipe) -> None:
    pass


@reads("ToDtype", "ConvertImageDtype")
def to_dtype(into: Recipe, dtype: Any, scale: bool = True) -> None:
    name = str(dtype).removeprefix("torch.")
    require(into.holds != PILLOW, "it is given no tensor")
    if (into.holds, name) != ("u8", "uint8"):
        require(name in ("float32", "float16", "bfloat16"), f"pinfeed makes no pictures of {name}")
        require(into.dtype in ("float32", name), "it widens what has been rounded")
        into.std = (1 / 255,) * 3 if into.holds == "u8" and not scale else into.std
        into.holds, into.dtype = "floats", name


@reads("Normalize")
def normalize(into: Recipe, mean: Any, std: Any, inplace: bool) -> None:
    require(into.holds == "floats" and into.dtype == "float32", "it is not given float32")
    require(not into.erasings, "it comes after erasing with values that no level has; move it before that")
    means, stds = ([float(value) for value in spread_over(3, values)] for values in (mean, std))
    require(into.channels == 3 or np.asarray(mean).size == np.asarray(std).size == 1, "it is given one channel")
    require(all(stds), "a deviation is 0")
    into.mean = tuple(old + new * scale for old, new, scale in zip(into.mean, means, into.std, strict=True))
    into.std = tuple(old * new for old, new in zip(into.std, stds, strict=True))


@reads("RandomErasing")
def random_erasing(
    into: Recipe, p: float, scale: Any, ratio: Any, value: Any, inplace: bool, _log_ratio: Any = None
) -> None:
    require(into.holds != PILLOW, "it is given no tensor")
    values = None if value is None or isinstance(value, str) else spread_over(3, value)
    arguments = (p, scale, _ratio(ratio, _log_ratio))
    if into.holds == "u8":
        require(values, "pinfeed erases with noise only in floats")
        into.fill_with(values)
        into.add("random_erasing", *arguments)
    elif values == into.mean == (0, 0, 0) and not into.erasings:
        # Black, which a `Normalize` may yet follow.
        into.add_move("with_fill", (0, 0, 0))
        into.add_move("random_erasing", *arguments)
    else:
        erase(into, (1, 1), *arguments, step("constant", values) if values else "noise")


def erase(into: Recipe, count: tuple[int, int], p: float, scale: Any, ratio: Any, value: Any) -> None:
    require(into.holds == "floats", "it is not given floats")
    into.erasings.append(
        step("erase", {"probability": p, "count": count, "scale": scale, "ratio": ratio, "value": value})
    )
