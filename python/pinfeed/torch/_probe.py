"""Finding out whether a data set's samples hold `pinfeed.Image`s, or sounds and their other kin.

Only a sample can tell. But loading one may open a file that PyTorch's workers would then inherit, so none is loaded
from a data set whose code and attributes do not lead to pinfeed.
"""

import functools
import itertools
import operator
import random
import sys
import types
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch

from pinfeed._accelerated import Accelerated
from pinfeed._collate import add_leaves
from pinfeed._datasets import Dataset
from pinfeed._image import Image
from pinfeed._native import Mask, MaskStack, Raster, Sound
from pinfeed._recipes.recipe import Unrecognised, require
from pinfeed._varying import Padded, Ragged

# How many calls and attributes are followed, and how many items of a container.
DEPTH, WIDTH = 8, 16
TRIES = 8


def holds_images(dataset: Any) -> bool:
    """Raises `Unrecognised` if they may, and it cannot run on threads."""
    reached = list(_reached_from(dataset))
    classes = Image, Mask, MaskStack, Raster, Sound, Padded, Ragged
    signs = {id(sign) for sign in (*classes, Image.open, Image.from_bytes, Image.from_pixels, sys.modules["pinfeed"])}
    if not any(id(value) in signs or issubclass(type(value), (Accelerated, Dataset, *classes)) for value in reached):
        return False
    shared = "its `__getitem__` sets a global generator, which threads would share; draw from pinfeed.rng() instead"
    require(not any(value is torch.set_rng_state for value in reached), shared)
    sample, first_states = _loaded(dataset, seed=1)
    has_images = bool(add_leaves(sample, [], has_arrays=False))
    if has_images:
        # Only seeding can bring a generator to the same state from two starts, or change torch's seed.
        states = _loaded(dataset, seed=2)[1]
        require(not any(map(operator.eq, first_states, states)) and (first_states[0], states[0]) == (1, 2), shared)
    return has_images


def _loaded(dataset: Any, seed: int) -> tuple[Any, tuple[object, ...]]:
    """One of its first samples, and what that leaves of the global generators if they start from `seed`."""
    before, failure = (random.getstate(), np.random.get_state()), None
    try:
        for key in itertools.islice(dataset.keys() if hasattr(dataset, "keys") else itertools.count(), TRIES):
            with torch.random.fork_rng(devices=[]):
                for set_seed in (torch.default_generator.manual_seed, random.seed, np.random.seed):
                    set_seed(seed)
                try:
                    return dataset[key], (torch.initial_seed(), random.random(), np.random.random())
                except Exception as error:
                    failure = failure or repr(error)
    finally:
        random.setstate(before[0])
        np.random.set_state(before[1])
    raise Unrecognised(f"its first samples could not be looked at ({failure})")


def _reached_from(dataset: Any) -> Iterator[Any]:
    level, seen = [dataset], {}
    for _ in range(DEPTH):
        yield from level
        seen.update({id(value): value for value in level})
        level = list(
            {id(near): near for value in level for near in _neighbours(value) if id(near) not in seen}.values()
        )


def _neighbours(value: Any) -> Iterator[Any]:
    kind = type(value)
    if kind is types.FunctionType:
        if not _is_library(value.__module__):
            names = set(_names(value.__code__))
            for known in (value.__globals__, sys.modules):
                for found in (known[name] for name in names if name in known):
                    yield found
                    if type(found) is types.ModuleType:
                        yield from (vars(found)[name] for name in names & vars(found).keys())
            yield from (cell.cell_contents for cell in value.__closure__ or () if cell != types.CellType())
    elif kind in (types.MethodType, staticmethod, classmethod):
        yield value.__func__
    elif kind is functools.partial:
        yield value.func
    elif kind in (list, tuple):
        yield from value[:WIDTH]
    elif kind is dict:
        yield from (inner for inner, _ in zip(value.values(), range(WIDTH), strict=False))
    elif kind is not types.ModuleType and not isinstance(value, type) and kind.__module__ != "builtins":
        yield from (
            member for base in kind.__mro__ if not _is_library(base.__module__) for member in vars(base).values()
        )
        yield from getattr(value, "__dict__", {}).values()


def _is_library(module: str | None) -> bool:
    """Whether its code is ours, or known not to call us."""
    return (module or "").split(".")[0] in {
        "pinfeed",
        "torch",
        "torchvision",
        "numpy",
        "pandas",
        "PIL",
        *sys.stdlib_module_names,
    }


def _names(code: types.CodeType) -> Iterator[str]:
    yield from code.co_names
    yield from (name for inner in code.co_consts if isinstance(inner, types.CodeType) for name in _names(inner))
