"""torchvision's transforms, for the pictures of a data set of your own."""

import warnings
from collections.abc import Callable
from typing import Any

from pinfeed import _native
from pinfeed._errors import ArgumentError, FallbackWarning
from pinfeed._image import Image
from pinfeed._recipes import Recipe, Unrecognised, recognise
from pinfeed._recipes.recipe import require
from pinfeed._transform import Transform, to_json
from pinfeed._trees import PLAIN, map_leaves


class Accelerated:
    def __init__(self, transform: Any, recipe: Recipe | None) -> None:
        self.transform, self.recipe = transform, recipe
        self._steps = None if recipe is None else _native.Steps(recipe.json())
        self._gives_tensors = recipe is not None and recipe.holds != "Pillow's image"

    def __call__(self, *inputs: Any) -> Any:
        if len(inputs) == 1 and type(inputs[0]) is Image and self._steps is not None and not inputs[0]._is_tensor:
            return inputs[0]._with(self._steps, self._gives_tensors)
        leaves: list[Any] = []
        map_leaves(leaves.append, inputs)
        pictures = [leaf for leaf in leaves if type(leaf) not in PLAIN]
        if not any(type(leaf) is Image for leaf in pictures):
            return self.transform(*inputs)
        if len(pictures) == 1 and len(leaves) > 1 and ".v2." in type(self.transform).__module__:
            # Version 2 takes any structure, and leaves numbers and strings as they are.
            return map_leaves(
                lambda leaf: self(leaf) if type(leaf) is Image else leaf, inputs if inputs[1:] else inputs[0]
            )
        if self._steps is not None:
            cause = "it is given several pictures, or one that is a tensor already"
            warnings.warn(f"this transform runs in torchvision, and no faster: {cause}", FallbackWarning, stacklevel=2)
        return self.transform(*map_leaves(lambda leaf: leaf._computed() if type(leaf) is Image else leaf, inputs))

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


def recipe_of(transform: Any, channels: int = 3) -> Recipe:
    """Raises `Unrecognised` if there is none."""
    if isinstance(transform, Accelerated):
        require(recognise(transform.transform) == transform.recipe, "its transform has changed since `accelerate`")
        transform = transform.transform
    return recognise(transform, channels)


def steps_of(transform: Any) -> str:
    """For a `Loader`, which has no other way to run a transform."""
    try:
        return to_json(transform._steps) if isinstance(transform, Transform) else recipe_of(transform).json()
    except Unrecognised as why:
        raise ArgumentError(f"{why}; or do that in the `__getitem__` of a data set of your own") from None
