"""Finding out whether a data set's samples hold `pinfeed.Image`s.

Only a sample can tell. But loading one may open a file that PyTorch's workers would then inherit, so none is loaded
from a data set whose code and attributes do not lead to pinfeed.
"""

import functools
import random
import sys
import types
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch

from pinfeed._accelerated import Accelerated
from pinfeed._collate import add_leaves
from pinfeed._image import Image

# How many calls and attributes are followed, and how many items of a container.
DEPTH, WIDTH = 8, 16


def holds_images(dataset: Any) -> bool:
    if not _leads_to_pinfeed(dataset):
        return False
    states = random.getstate(), np.random.get_state()
    try:
        with torch.random.fork_rng(devices=[]):
            return bool(
                add_leaves(dataset[next(iter(dataset.keys())) if hasattr(dataset, "keys") else 0], [], has_arrays=False)
            )
    except Exception:
        # Its first sample is bad, or has another key. PyTorch's workers will say so.
        return False
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])


def _leads_to_pinfeed(dataset: Any) -> bool:
    signs = {id(sign) for sign in (Image, Image.open, Image.from_bytes, Image.from_pixels, sys.modules["pinfeed"])}
    level, seen = [dataset], {}
    for _ in range(DEPTH):
        if any(id(value) in signs or type(value) in (Accelerated, Image) for value in level):
            return True
        seen.update({id(value): value for value in level})
        level = list(
            {id(near): near for value in level for near in _neighbours(value) if id(near) not in seen}.values()
        )
    return False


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
    """Whether its code is known not to call us."""
    return (module or "").split(".")[0] in {"torch", "torchvision", "numpy", "pandas", "PIL", *sys.stdlib_module_names}


def _names(code: types.CodeType) -> Iterator[str]:
    yield from code.co_names
    yield from (name for inner in code.co_consts if isinstance(inner, types.CodeType) for name in _names(inner))
