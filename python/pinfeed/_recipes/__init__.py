"""Recognising other libraries' transforms. What cannot be shown to mean the same is `Unrecognised`."""

from pinfeed._recipes import timm, torchvision
from pinfeed._recipes.recipe import Recipe, Unrecognised, recognise

__all__ = ["Recipe", "Unrecognised", "recognise", "timm", "torchvision"]
