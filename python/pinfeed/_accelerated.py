"""torchvision's transforms, for the pictures of a data set of your own."""

import warnings
from collections.abc import Callable
from typing import Any

from pinfeed import _native
from pinfeed._errors import ArgumentError, FallbackWarning
from pinfeed._image import Image
from pinfeed._recipes import Recipe, Unrecognised, recognise
from pinfeed._transform import Transform, to_json


class Accelerated:
    def __init__(self, transform: Any, recipe: Recipe | None) -> None:
        self.transform, self.recipe = transform, recipe
        self._steps = None if recipe is None else _native.Steps(recipe.json())

    def __call__(self, image: Any, *others: Any) -> Any:
        if type(image) is not Image:
            return self.transform(image, *others)
        if self._steps is not None and not others:
            return image._with(self._steps)
        import PIL.Image

        pixels = image.to_pixels()
        return self.transform(PIL.Image.fromarray(pixels[..., 0] if image.channels == 1 else pixels), *others)

    def __reduce__(self) -> tuple[Any, ...]:
        return Accelerated, (self.transform, self.recipe)

    def __repr__(self) -> str:
        return f"accelerate({self.transform!r})"


def accelerate(transform: Any) -> Callable[..., Any]:
    """A torchvision or timm transform, as it is now, that takes a `pinfeed.Image` in a Pillow image's place.

    It only notes what to do, and gives an `Image` again. If pinfeed lacks a part of it, there is a warning, and
    it runs as it is on Pillow's image.
    """
    if isinstance(transform, Accelerated):
        return transform
    try:
        return Accelerated(transform, recognise(transform))
    except Unrecognised as why:
        warnings.warn(f"this transform runs on Pillow's image, and no faster: {why}", FallbackWarning, stacklevel=2)
        return Accelerated(transform, None)


def recipe_of(transform: Any) -> Recipe:
    """Raises `Unrecognised` if there is none."""
    if isinstance(transform, Accelerated):
        return transform.recipe or recognise(transform.transform)
    return recognise(transform)


def steps_of(transform: Any) -> str:
    """For a `Loader`, which has no other way to run a transform."""
    try:
        return to_json(transform._steps) if isinstance(transform, Transform) else recipe_of(transform).json()
    except Unrecognised as why:
        raise ArgumentError(f"{why}; or do that in the `__getitem__` of a data set of your own") from None
