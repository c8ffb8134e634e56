"""A recipe: pinfeed's steps, and what the original transform would hold by then.

A reader's keyword parameters are all the attributes of its transform. So one that a later version of the library
adds, or that a user sets, makes the transform unrecognised.
"""

from __future__ import annotations

import inspect
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeVar

from pinfeed import _native
from pinfeed._transform import Step, spread_over, step, to_json

Reader = TypeVar("Reader", bound=Callable[..., None])
_READERS: dict[tuple[str, str], Callable[..., None]] = {}


class Unrecognised(Exception):
    """Says what was not, and what to change."""


def require(condition: object, otherwise: str) -> None:
    if not condition:
        raise Unrecognised(otherwise)


@dataclass
class Recipe:
    holds: Literal["Pillow's image", "u8", "floats"] = "Pillow's image"
    channels: int = 3
    is_tv_image: bool = False
    is_v2: bool = False
    """Of the transform that is being read."""
    transforms: list[Step] = field(default_factory=list)
    # Floats are `(level / 255 - mean) / std`.
    dtype: str = "float32"
    mean: tuple[float, ...] = (0.0, 0.0, 0.0)
    std: tuple[float, ...] = (1.0, 1.0, 1.0)
    erasings: list[Step] = field(default_factory=list)

    def add(self, name: str, *arguments: object) -> None:
        """A transform of levels."""
        require(self.holds != "floats", "it comes after the conversion to floats; move it before that")
        self.transforms.append(step(name, *arguments))

    def add_move(self, name: str, *arguments: object) -> None:
        """One that means the same before the conversion to floats."""
        require(not self.erasings, "it comes after the erasing; move it before that")
        self.transforms.append(step(name, *arguments))

    def fill_with(self, fill: Any) -> None:
        levels = spread_over(3, 0 if fill is None else fill)
        require(all(level in range(256) for level in levels), f"its fill is {fill!r}, and no colour")
        require(
            self.holds != "floats" or not any((*levels, *self.mean)), "it fills floats; move it before the conversion"
        )
        self.add_move("with_fill", [int(level) for level in levels])

    def of_parts(self, transforms: Iterable[Any]) -> list[Step]:
        """The steps of transforms that may be left out or reordered, and so must give what they are given."""
        inner = replace(self, transforms=[], erasings=list(self.erasings))
        for transform in transforms:
            inner.read(transform)
        require(
            replace(inner, transforms=self.transforms, is_v2=self.is_v2) == self,
            "it changes the picture's type only at times",
        )
        return inner.transforms

    def read(self, transform: Any) -> None:
        kind = type(transform)
        library = ".".join(kind.__module__.split(".")[:2])
        name = getattr(transform, "__name__", kind.__name__)
        reader = _READERS.get((library, kind.__qualname__))
        if reader is None:
            raise Unrecognised(
                f"{name} is not a transform that pinfeed has; use torchvision's, or the Compose that it wraps"
            )
        self.is_v2 = ".v2." in kind.__module__
        try:
            bound = inspect.signature(reader).bind(self, **_attributes(transform))
            reader(*bound.args, **bound.kwargs)
            _native.Steps(self.json())
        except Unrecognised as why:
            raise why if kind.__name__ == "Compose" else Unrecognised(f"{name}: {why}") from None
        except (TypeError, ValueError, AttributeError, LookupError) as cause:
            raise Unrecognised(f"{name} has settings that pinfeed does not know ({cause})") from None

    def json(self, channels_last: bool = False) -> str:
        steps: list[Step] = [{"image": transform} for transform in self.transforms]
        if self.holds == "floats":
            steps.append(step("normalize", self.dtype, self.mean, self.std))
        return to_json(steps + self.erasings + ["channels_last"] * channels_last)


def reads(library: str, *names: str) -> Callable[[Reader], Reader]:
    """Makes a function the reader of a library's classes, and not of their subclasses."""

    def register(reader: Reader) -> Reader:
        _READERS.update({(library, name): reader for name in names})
        return reader

    return register


def recognise(transform: Any, channels: int = 3) -> Recipe:
    """Of a transform that is given Pillow's image."""
    recipe = Recipe(channels=channels)
    if transform is not None:
        recipe.read(transform)
    return recipe


def _attributes(transform: Any) -> dict[str, Any]:
    attributes, torch = dict(vars(transform)), sys.modules["torch"]
    if isinstance(transform, torch.nn.Module):
        require(not (transform._forward_hooks or transform._forward_pre_hooks), "it has hooks")
        attributes = {
            name: attributes[name] for name in attributes.keys() - vars(torch.nn.Module())
        } | transform._modules
    if "_fill" in attributes:
        # It is what version 2 goes by.
        fills = attributes.pop("_fill")
        require(list(fills) == ["others"], "it has a fill for each type; give it one")
        attributes["fill"] = fills["others"]
    return attributes
