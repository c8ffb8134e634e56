"""Choosing how a DataLoader runs, and saying why."""

import functools
from dataclasses import dataclass, replace
from typing import Any

from torch.utils import data

from pinfeed._recipes.recipe import Unrecognised, require
from pinfeed.torch._datasets import Recognised, Recogniser
from pinfeed.torch._probe import holds_images

# Libraries set these by themselves. They only seed generators, which our workers do not draw from.
SEEDING_FUNCTIONS = {
    "lightning.fabric.utilities.seed.pl_worker_init_function",
    "lightning_fabric.utilities.seed.pl_worker_init_function",
    "timm.data.loader._worker_init",
    "transformers.trainer_utils.seed_worker",
}


@dataclass(frozen=True)
class Plan:
    """With neither `native` nor `has_images`, PyTorch's workers run."""

    native: Recognised | None = None
    has_images: bool = False
    why_not: str = ""
    """Why it is not native."""

    @property
    def is_pytorchs(self) -> bool:
        return self.native is None and not self.has_images


class Planner:
    def __init__(self) -> None:
        self._recogniser = Recogniser()
        self._probed: Plan | None = None

    def plan(self, loader: Any) -> Plan:
        try:
            _check_settings(loader)
        except Unrecognised as why:
            return Plan(why_not=str(why))
        try:
            self._recogniser.channels_last = loader._options.channels_last
            native = self._recogniser.recognise(loader.dataset)
            require(native.has_pictures or stacks(loader), "its `collate_fn` does all the work; leave it out")
            return Plan(native)
        except Unrecognised as why:
            if hasattr(loader.dataset, "__getitems__") and not isinstance(loader.dataset, data.Subset):
                return Plan(why_not=f"{type(loader.dataset).__name__} loads whole batches, with `__getitems__`")
            self._probed = self._probed or _probe(loader.dataset)
            return replace(self._probed, why_not=self._probed.why_not or str(why))


def _probe(dataset: Any) -> Plan:
    try:
        return Plan(has_images=holds_images(dataset))
    except Unrecognised as why:
        return Plan(why_not=str(why))


def stacks(loader: Any) -> bool:
    """Whether the workers may stack the samples."""
    return loader.collate_fn is data.default_collate


def _check_settings(loader: Any) -> None:
    require(not isinstance(loader.dataset, data.IterableDataset), "an IterableDataset has no samples by index")
    require(loader.batch_sampler is not None, "with batch_size=None there are no batches to make")
    function = loader.worker_init_fn if loader.num_workers else None
    while isinstance(function, functools.partial):
        function = function.func
    name = f"{getattr(function, '__module__', '')}.{getattr(function, '__qualname__', '')}"
    require(
        function is None or name in SEEDING_FUNCTIONS,
        "a `worker_init_fn` may set up each process; leave it out, as seeding needs none",
    )


def explain(plan: Plan, loader: Any) -> str:
    own_collate = "`collate_fn` runs in Python, on one thread; without it the workers write straight into the batch"
    if plan.native:
        parts = {"data set": "in Rust, with no Python for a sample", "transform": "in Rust"}
    elif plan.has_images:
        parts = {
            "data set": "its samples hold pinfeed.Image or its kin, so `__getitem__` runs in Python on pinfeed's "
            "threads; draws from `random` and `np.random` are not reproducible there, and those from pinfeed.rng() are",
            "pictures": "decoded and transformed in Rust, without the GIL",
        }
    else:
        where = (
            f"{loader.num_workers} worker processes of PyTorch's"
            if loader.num_workers
            else "PyTorch, on the loop's thread"
        )
        parts = {"data set": f"in {where}, because {plan.why_not}"}
    if not plan.is_pytorchs:
        parts["batches"] = "stacked in Rust" if stacks(loader) else own_collate
    parts["device"] = (
        f"batches arrive on {loader._options.device}"
        if loader._options.device is not None
        else "batches arrive on the CPU; with `device=` they are copied to a GPU beside the model's work"
    )
    return "\n".join(f"{name + ':':11}{text}" for name, text in parts.items())
