"""The readers of the transforms that timm's `create_transform` adds to torchvision's."""

import functools
import math
import sys
from typing import Any

from pinfeed._recipes import recipe, torchvision
from pinfeed._recipes.recipe import Recipe, require
from pinfeed._recipes.torchvision import PILLOW
from pinfeed._transform import step

reads = functools.partial(recipe.reads, "timm.data")
# By Pillow's numbers. timm picks one of the pair for each operation.
RESAMPLINGS: dict[Any, str | None] = {0: "nearest", 2: "bilinear", 3: "bicubic", (2, 3): None}


@reads("RandomResizedCropAndInterpolation")
def random_resized_crop(into: Recipe, size: Any, interpolation: Any, scale: Any, ratio: Any) -> None:
    require(into.holds == PILLOW, "it is given a tensor")
    for one in (choices := interpolation if isinstance(interpolation, (tuple, list)) else [interpolation]):
        torchvision.resize_with(into, one, True)
    into.add("choice", [(1, [into.transforms.pop()]) for _ in choices])
    into.add("random_resized_crop", size, scale, ratio)


@reads("RandAugment")
def rand_augment(into: Recipe, ops: Any, num_layers: int, choice_weights: Any) -> None:
    timm, first = sys.modules["timm.data.auto_augment"], ops[0]
    require(into.holds == PILLOW and choice_weights is None, "pinfeed has it for Pillow's images, and with no weights")
    is_increasing = any("Increasing" in op.name for op in ops)
    names = timm._RAND_INCREASING_TRANSFORMS if is_increasing else timm._RAND_TRANSFORMS
    standard = timm.rand_augment_ops(first.magnitude, first.prob, first.hparams, names)
    is_standard = [(type(op), vars(op)) for op in ops] == [(type(op), vars(op)) for op in standard]
    known = {"translate_const", "img_mean", "interpolation", "magnitude_std", "magnitude_max"}
    require(is_standard and first.hparams.keys() <= known, "its operations are not timm's standard ones")

    # Above 100, the text means a uniform draw.
    require(first.magnitude_std <= 100 or math.isinf(first.magnitude_std), "its magnitudes vary too widely")
    settings = {"m": first.magnitude, "n": num_layers, "mstd": min(first.magnitude_std, 101), "p": first.prob}
    settings |= {"mmax": first.magnitude_max or 10, "inc": int(is_increasing)}
    config = "-".join(["rand", *(f"{key}{value:g}" for key, value in settings.items())])
    into.fill_with(first.kwargs["fillcolor"])
    into.add("timm_rand_augment", config, RESAMPLINGS[first.kwargs["resample"]])


@reads("MaybeToTensor")
def maybe_to_tensor(into: Recipe) -> None:
    if into.holds == PILLOW:
        torchvision.to_tensor(into)


@reads("MaybePILToTensor")
def maybe_pil_to_tensor(into: Recipe) -> None:
    if into.holds == PILLOW:
        torchvision.pil_to_tensor(into)


@reads("RandomErasing")
def random_erasing(
    into: Recipe,
    probability: float,
    min_area: float,
    max_area: float,
    log_aspect_ratio: Any,
    min_count: int,
    max_count: int,
    num_splits: int,
    mode: str,
    rand_color: bool,
    per_pixel: bool,
    device: Any,
) -> None:
    require(str(device) == "cpu", "it erases on a GPU")
    value = "noise" if per_pixel else "colour" if rand_color else step("constant", (0, 0, 0))
    ratio = [math.exp(logarithm) for logarithm in log_aspect_ratio]
    torchvision.erase(into, (min_count, max_count), probability, (min_area, max_area), ratio, value)
